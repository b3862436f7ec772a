// SPDX-License-Identifier: GPL-2.0-only
#include "udp-flow.h"

#include "sockets.h"

#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"

using namespace ns3;

namespace netsel
{

constexpr uint32_t MAX_DATAGRAM_BYTES = 1400;

void
UdpFlow::DoStart()
{
    m_terminalSocket->Connect(InetSocketAddress(path.serverAddress, serverPort));
    m_serverSocket->Connect(InetSocketAddress(path.terminalAddress, GetPort(m_terminalSocket)));
    for (auto socket : {m_terminalSocket, m_serverSocket})
    {
        socket->SetRecvCallback([](Ptr<Socket> receiver) { Drain(receiver); });
    }
    ScheduleNext();
}

void
UdpFlow::DoStop()
{
}

void
UdpFlow::DoClose()
{
    m_terminalSocket->Close();
    m_serverSocket->Close();
}

void
UdpFlow::Fill(FlowResult& result) const
{
    const Time end = m_start + m_times.leadIn + m_times.duration + m_times.drain;
    meter.FillStreamRates(result, m_content.mainlyUplink, m_times.duration, end);
}

void
UdpFlow::ScheduleNext()
{
    if (m_next < m_content.frames.size())
    {
        const Time at = m_start + Seconds(m_content.frames[m_next].atS);
        m_nextSend = Simulator::Schedule(at - Simulator::Now(), &UdpFlow::SendNext, this);
    }
}

void
UdpFlow::SendNext()
{
    const Frame& frame = m_content.frames[m_next++];
    auto socket = frame.uplink ? m_terminalSocket : m_serverSocket;
    for (uint32_t left = frame.bytes; left > 0;)
    {
        const uint32_t bytes = std::min(left, MAX_DATAGRAM_BYTES);
        if (socket->Send(Create<Packet>(bytes)) < 0)
        {
            meter.NoteUnroutable(frame.uplink, bytes + UDP_IP_HEADER_BYTES);
        }
        left -= bytes;
    }
    ScheduleNext();
}

} // namespace netsel
