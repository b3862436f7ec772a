// SPDX-License-Identifier: GPL-2.0-only
#include "flow-meter.h"

#include "ns3/simulator.h"

#include <cmath>

namespace netsel
{

void
FlowMeter::NoteSent(bool uplink, uint16_t ipId, uint32_t ipBytes)
{
    m_inFlight[ipId * 2 + uplink] = packets.size();
    packets.push_back({uplink, ipBytes, ns3::Simulator::Now().GetNanoSeconds(), -1});
}

void
FlowMeter::NoteUnroutable(bool uplink, uint32_t ipBytes)
{
    packets.push_back({uplink, ipBytes, ns3::Simulator::Now().GetNanoSeconds(), -1});
}

void
FlowMeter::NoteArrived(bool uplink, uint16_t ipId)
{
    const auto entry = m_inFlight.extract(ipId * 2 + uplink);
    if (entry.empty())
    {
        return; // A copy made by a link layer.
    }
    PacketRecord& packet = packets[entry.mapped()];
    packet.arrivedNs = ns3::Simulator::Now().GetNanoSeconds();
    const int64_t delayNs = packet.arrivedNs - packet.sentNs;
    ++m_arrived;
    m_delaySumNs += delayNs;
    if (m_lastDelayNs[uplink] >= 0)
    {
        m_jitterSumNs += std::abs(delayNs - m_lastDelayNs[uplink]);
        ++m_jitterCount;
    }
    m_lastDelayNs[uplink] = delayNs;
}

bool
FlowMeter::HasPacketsInFlight() const
{
    return !m_inFlight.empty();
}

void
FlowMeter::Fill(FlowResult& result) const
{
    const int64_t sent = packets.size();
    result.packetsSent = sent;
    result.packetsArrived = m_arrived;
    result.delayS = m_arrived ? m_delaySumNs / 1e9 / m_arrived : NAN;
    result.jitterS = m_jitterCount ? m_jitterSumNs / 1e9 / m_jitterCount : NAN;
    result.lossRate = m_arrived ? static_cast<double>(sent - m_arrived) / sent : 1.0;
}

} // namespace netsel
