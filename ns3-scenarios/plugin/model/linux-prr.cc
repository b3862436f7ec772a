// SPDX-License-Identifier: GPL-2.0-only
#include "linux-prr.h"

#include <algorithm>

using namespace ns3;

namespace netsel
{

TypeId
LinuxPrr::GetTypeId()
{
    static TypeId id = TypeId("netsel::LinuxPrr").SetParent<TcpClassicRecovery>();
    return id;
}

std::string
LinuxPrr::GetName() const
{
    return "LinuxPrr";
}

Ptr<TcpRecoveryOps>
LinuxPrr::Fork()
{
    return CreateObject<LinuxPrr>();
}

void
LinuxPrr::EnterRecovery(Ptr<TcpSocketState> tcb,
                        uint32_t /* dupAckCount */,
                        uint32_t /* unackedBytes */,
                        uint32_t deliveredBytes)
{
    m_windowAtLossBytes = tcb->m_cWnd.Get();
    m_deliveredBytes = m_sentBytes = 0;
    DoRecovery(tcb, deliveredBytes, true);
}

void
LinuxPrr::DoRecovery(Ptr<TcpSocketState> tcb, uint32_t deliveredBytes, bool isDupAck)
{
    const int64_t segmentBytes = tcb->m_segmentSize;
    // Without SACK, a duplicate acknowledgement is the only sign that a segment has arrived.
    const int64_t newBytes = isDupAck && deliveredBytes == 0 ? segmentBytes : deliveredBytes;
    m_deliveredBytes += newBytes;

    const int64_t inFlightBytes = tcb->m_bytesInFlight.Get();
    const int64_t targetBytes = tcb->m_ssThresh.Get();
    int64_t allowedBytes = m_deliveredBytes * targetBytes / m_windowAtLossBytes - m_sentBytes;
    if (inFlightBytes <= targetBytes)
    {
        // Losses took the flight below the target. It regrows only while repairs get through.
        const int64_t growthBytes = tcb->m_isRetransDataAcked ? segmentBytes : 0;
        allowedBytes = std::min(std::max(m_deliveredBytes - m_sentBytes, newBytes) + growthBytes,
                                targetBytes - inFlightBytes);
    }
    const int64_t leastBytes = m_sentBytes == 0 ? segmentBytes : 0;
    tcb->m_cWnd = inFlightBytes + std::max(allowedBytes, leastBytes);
    tcb->m_cWndInfl = tcb->m_cWnd;
}

void
LinuxPrr::UpdateBytesSent(uint32_t bytes)
{
    m_sentBytes += bytes;
}

} // namespace netsel
