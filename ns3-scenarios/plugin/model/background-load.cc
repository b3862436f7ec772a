// SPDX-License-Identifier: GPL-2.0-only
#include "background-load.h"

#include "sockets.h"

#include "ns3/inet-socket-address.h"
#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"

#include <utility>

using namespace ns3;

namespace netsel
{

BackgroundLoad::BackgroundLoad(uint32_t burstPackets, int64_t stream)
    : m_burstPackets(burstPackets),
      m_gap(CreateObject<ExponentialRandomVariable>())
{
    m_gap->SetStream(stream);
}

BackgroundLoad::~BackgroundLoad() = default;

void
BackgroundLoad::ScheduleRate(double atS, double rateMbps)
{
    Simulator::Schedule(Seconds(atS) - Simulator::Now(), &BackgroundLoad::SetRate, this, rateMbps);
}

void
BackgroundLoad::PauseUntil(Time end)
{
    m_pauseEnd = end;
}

bool
BackgroundLoad::IsOn() const
{
    return m_rateMbps > 0;
}

void
BackgroundLoad::NoteDelivered(Time delay)
{
    m_receivedBytes += PAYLOAD_BYTES;
    ++m_tally.delivered;
    m_tally.delaysS += delay.GetNanoSeconds() * 1e-9;
}

const BackgroundLoad::Tally&
BackgroundLoad::GetTally() const
{
    return m_tally;
}

void
BackgroundLoad::ResetTally()
{
    m_tally = {};
}

uint64_t
BackgroundLoad::GetReceivedBytes() const
{
    return m_receivedBytes;
}

void
BackgroundLoad::SetRate(double rateMbps)
{
    m_rateMbps = rateMbps;
    m_nextBurst.Cancel();
    rateMbps > 0 ? ScheduleBurst() : Stop();
}

void
BackgroundLoad::ScheduleBurst()
{
    const double meanGapS = m_burstPackets * PAYLOAD_BYTES * 8e-6 / m_rateMbps;
    m_nextBurst = Simulator::Schedule(Seconds(m_gap->GetValue(meanGapS, 0)),
                                      &BackgroundLoad::SendBurst,
                                      this);
}

void
BackgroundLoad::SendBurst()
{
    if (Simulator::Now() >= m_pauseEnd)
    {
        ++m_tally.bursts;
        m_tally.sent += m_burstPackets;
        Send(m_burstPackets);
    }
    ScheduleBurst();
}

SocketLoad::SocketLoad(Ptr<Node> sender,
                       Ptr<Node> receiver,
                       const std::string& receiverAddress,
                       bool tcp,
                       uint32_t burstPackets,
                       int64_t stream)
    : BackgroundLoad(burstPackets, stream),
      m_sender(sender),
      m_tcp(tcp)
{
    auto sink = OpenSocket(receiver, tcp);
    m_destination = InetSocketAddress(receiverAddress.c_str(), GetPort(sink));
    sink->SetRecvCallback(MakeCallback(&SocketLoad::Receive, this));
    if (tcp)
    {
        sink->Listen();
        sink->SetAcceptCallback({}, MakeCallback(&SocketLoad::Accept, this));
    }
}

SocketLoad::~SocketLoad() = default;

void
SocketLoad::Send(uint32_t packets)
{
    // TCP gives up on a long outage; like any application, this one then connects again.
    if (!m_sendSocket || (m_tcp && GetPort(m_sendSocket) == 0))
    {
        m_sendSocket = OpenSocket(m_sender, m_tcp);
        m_sendSocket->Connect(m_destination);
    }
    for (; packets > 0 && m_sendSocket->GetTxAvailable() >= PAYLOAD_BYTES; --packets)
    {
        m_sendSocket->Send(Create<Packet>(PAYLOAD_BYTES));
    }
}

void
SocketLoad::Stop()
{
    if (m_tcp)
    {
        Reset(std::exchange(m_sendSocket, nullptr));
        Reset(std::exchange(m_acceptedSocket, nullptr));
    }
}

void
SocketLoad::Accept(Ptr<Socket> socket, const Address& /* peer */)
{
    Reset(std::exchange(m_acceptedSocket, socket));
    socket->SetRecvCallback(MakeCallback(&SocketLoad::Receive, this));
}

void
SocketLoad::Receive(Ptr<Socket> socket)
{
    m_receivedBytes += Drain(socket);
}

} // namespace netsel
