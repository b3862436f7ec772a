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

constexpr uint32_t PAYLOAD_BYTES = 1472; // Fills a 1500-byte IP packet over UDP.

BackgroundLoad::BackgroundLoad(Ptr<Node> sender,
                               Ptr<Node> receiver,
                               const std::string& receiverAddress,
                               bool tcp,
                               uint32_t burstPackets,
                               int64_t stream)
    : m_sender(sender),
      m_tcp(tcp),
      m_burstPackets(burstPackets),
      m_gap(CreateObject<ExponentialRandomVariable>())
{
    m_gap->SetStream(stream);
    auto sink = OpenSocket(receiver, tcp);
    m_destination = InetSocketAddress(receiverAddress.c_str(), GetPort(sink));
    sink->SetRecvCallback(MakeCallback(&BackgroundLoad::Receive, this));
    if (tcp)
    {
        sink->Listen();
        sink->SetAcceptCallback({}, MakeCallback(&BackgroundLoad::Accept, this));
    }
}

BackgroundLoad::~BackgroundLoad() = default;

void
BackgroundLoad::ScheduleRate(double atS, double rateMbps)
{
    Simulator::Schedule(Seconds(atS) - Simulator::Now(), &BackgroundLoad::SetRate, this, rateMbps);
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
    if (rateMbps > 0)
    {
        ScheduleBurst();
    }
    else if (m_tcp)
    {
        Reset(std::exchange(m_sendSocket, nullptr));
        Reset(std::exchange(m_acceptedSocket, nullptr));
    }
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
    // TCP gives up on a long outage; like any application, this one then connects again.
    if (!m_sendSocket || (m_tcp && GetPort(m_sendSocket) == 0))
    {
        m_sendSocket = OpenSocket(m_sender, m_tcp);
        m_sendSocket->Connect(m_destination);
    }
    for (uint32_t packet = 0;
         packet < m_burstPackets && m_sendSocket->GetTxAvailable() >= PAYLOAD_BYTES;
         ++packet)
    {
        m_sendSocket->Send(Create<Packet>(PAYLOAD_BYTES));
    }
    ScheduleBurst();
}

void
BackgroundLoad::Accept(Ptr<Socket> socket, const Address& /* peer */)
{
    Reset(std::exchange(m_acceptedSocket, socket));
    socket->SetRecvCallback(MakeCallback(&BackgroundLoad::Receive, this));
}

void
BackgroundLoad::Receive(Ptr<Socket> socket)
{
    m_receivedBytes += Drain(socket);
}

} // namespace netsel
