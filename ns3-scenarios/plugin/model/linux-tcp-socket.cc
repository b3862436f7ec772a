// SPDX-License-Identifier: GPL-2.0-only
#include "linux-tcp-socket.h"

#include "ns3/object-factory.h"
#include "ns3/tcp-congestion-ops.h"
#include "ns3/tcp-rx-buffer.h"

using namespace ns3;

namespace netsel
{

Ptr<TcpSocketBase>
LinuxTcpSocket::Fork()
{
    // The copy constructors of Cubic and Westwood+ leave fields uninitialised. Only a listening
    // socket forks, and it has no history to hand on.
    auto accepted = CopyObject<LinuxTcpSocket>(this);
    const ObjectFactory control(m_congestionControl->GetInstanceTypeId().GetName());
    accepted->SetCongestionControlAlgorithm(control.Create<TcpCongestionOps>());
    return accepted;
}

uint32_t
LinuxTcpSocket::SendDataPacket(SequenceNumber32 sequence, uint32_t maxBytes, bool withAck)
{
    // ns-3 overlooks acknowledgements that go with data. A server then echoes its first timestamp
    // for ever, and its client takes the connection's age for the round trip (RFC 7323, 4.3).
    if (withAck)
    {
        m_highTxAck = m_tcb->m_rxBuffer->NextRxSequence();
    }
    return TcpSocketBase::SendDataPacket(sequence, maxBytes, withAck);
}

void
LinuxTcpSocket::NewAck(const SequenceNumber32& sequence, bool restartTimer)
{
    // ns-3 restarts the timer only once in a recovery, which then times out although it is making
    // progress. That is the quicker way to repair many losses only without SACK (RFC 6582).
    TcpSocketBase::NewAck(sequence, restartTimer || m_sackEnabled);
}

} // namespace netsel
