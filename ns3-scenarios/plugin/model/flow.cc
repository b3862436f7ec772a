// SPDX-License-Identifier: GPL-2.0-only
#include "flow.h"

#include "sockets.h"

#include "ns3/inet-socket-address.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/tcp-l4-protocol.h"

using namespace ns3;

namespace netsel
{

constexpr uint32_t UDP_IP_HEADER_BYTES = 28;

Flow::Flow(const Path& path, FlowContent content, Time duration, bool tcp)
    : path(path),
      tcp(tcp),
      m_content(std::move(content)),
      m_start(Simulator::Now()),
      m_goodputTime(duration),
      m_terminalSocket(OpenSocket(path.device->GetNode(), tcp)),
      m_serverSocket(OpenSocket(path.server, tcp))
{
    // Bound to the device and to no address: with an address, UDP would ignore the device.
    m_terminalSocket->BindToNetDevice(path.device);
    serverPort = GetPort(m_serverSocket);
}

void
Flow::Close()
{
    m_terminalSocket = nullptr;
    m_serverSocket = nullptr;
    m_nextSend = EventId();
}

FlowResult
Flow::GetResult() const
{
    FlowResult result{};
    meter.Fill(result);
    result.packetsMisrouted = packetsMisrouted;
    result.offeredMbps = m_offeredBytes * 8e-6 / m_goodputTime.GetSeconds();
    result.throughputMbps = m_deliveredBytes * 8e-6 / m_goodputTime.GetSeconds();
    return result;
}

void
UdpFlow::Start()
{
    m_terminalSocket->Connect(InetSocketAddress(path.serverAddress, serverPort));
    m_serverSocket->Connect(InetSocketAddress(path.terminalAddress, GetPort(m_terminalSocket)));
    for (auto socket : {m_terminalSocket, m_serverSocket})
    {
        socket->SetRecvCallback(MakeCallback(&UdpFlow::Receive, Ptr(this)));
    }
    ScheduleNext();
}

void
UdpFlow::Stop()
{
    m_nextSend.Cancel();
}

void
UdpFlow::Close()
{
    m_terminalSocket->Close();
    m_serverSocket->Close();
    Flow::Close();
}

void
UdpFlow::ScheduleNext()
{
    if (m_next < m_content.datagrams.size())
    {
        const Time at = m_start + Seconds(m_content.datagrams[m_next].atS);
        m_nextSend = Simulator::Schedule(at - Simulator::Now(), &UdpFlow::SendNext, this);
    }
}

void
UdpFlow::SendNext()
{
    const Datagram& datagram = m_content.datagrams[m_next++];
    auto socket = datagram.uplink ? m_terminalSocket : m_serverSocket;
    if (socket->Send(Create<Packet>(datagram.bytes)) < 0)
    {
        meter.NoteUnroutable(datagram.uplink, datagram.bytes + UDP_IP_HEADER_BYTES);
    }
    if (datagram.uplink == m_content.mainlyUplink)
    {
        m_offeredBytes += datagram.bytes;
    }
    ScheduleNext();
}

void
UdpFlow::Receive(Ptr<Socket> socket)
{
    const uint32_t bytes = Drain(socket);
    if ((socket == m_serverSocket) == m_content.mainlyUplink)
    {
        m_window.NoteArrived(bytes);
        m_deliveredBytes = m_window.GetBytes();
    }
}

void
TcpFlow::Start()
{
    for (const Exchange& exchange : m_content.exchanges)
    {
        m_offeredBytes += exchange.responseBytes;
    }
    m_serverSocket->Listen();
    m_serverSocket->SetAcceptCallback({}, MakeCallback(&TcpFlow::Accept, Ptr(this)));
    m_terminalSocket->SetConnectCallback(MakeCallback(&TcpFlow::ScheduleExchange, Ptr(this)), {});
    m_terminalSocket->SetRecvCallback(MakeCallback(&TcpFlow::Receive, Ptr(this)));
    m_terminalSocket->SetSendCallback(MakeCallback(&TcpFlow::Write, Ptr(this)));
    m_terminalSocket->Connect(InetSocketAddress(path.serverAddress, serverPort));
}

void
TcpFlow::Stop()
{
    m_stopped = true;
    m_nextSend.Cancel();
    m_serverSocket->Close();
    const uint16_t terminalPort = GetPort(m_terminalSocket);
    Reset(m_terminalSocket);
    Reset(m_acceptedSocket);
    if (terminalPort != 0)
    {
        // A closed port answers each late segment with a reset, over whichever network it likes.
        auto tcp = path.device->GetNode()->GetObject<TcpL4Protocol>();
        m_drain = tcp->Allocate(path.device,
                                path.terminalAddress,
                                terminalPort,
                                path.serverAddress,
                                serverPort);
    }
}

void
TcpFlow::Close()
{
    if (m_drain)
    {
        path.device->GetNode()->GetObject<TcpL4Protocol>()->DeAllocate(m_drain);
    }
    m_acceptedSocket = nullptr;
    Flow::Close();
}

void
TcpFlow::Accept(Ptr<Socket> socket, const Address& /* peer */)
{
    if (m_stopped)
    {
        // The handshake outlasted the flow. TCP is still inside this socket, so not at once.
        Simulator::ScheduleNow(&Reset, socket);
        return;
    }
    m_acceptedSocket = socket;
    socket->SetRecvCallback(MakeCallback(&TcpFlow::Receive, Ptr(this)));
    socket->SetSendCallback(MakeCallback(&TcpFlow::Write, Ptr(this)));
}

void
TcpFlow::ScheduleExchange(Ptr<Socket> /* terminalSocket */)
{
    if (m_stopped)
    {
        return;
    }
    if (m_exchange < m_content.exchanges.size())
    {
        const Time at = m_start + Seconds(m_content.exchanges[m_exchange].notBeforeS);
        m_nextSend =
            Simulator::Schedule(Max(at - Simulator::Now(), Time(0)), &TcpFlow::Request, this);
    }
    else if (m_content.isDownload)
    {
        m_goodputTime = Simulator::Now() - m_start;
    }
}

void
TcpFlow::Request()
{
    m_awaitedBytes = m_unwrittenBytes[true] = m_content.exchanges[m_exchange].requestBytes;
    Write(m_terminalSocket, m_terminalSocket->GetTxAvailable());
}

void
TcpFlow::Receive(Ptr<Socket> socket)
{
    const uint32_t bytes = Drain(socket);
    if (m_stopped || bytes == 0)
    {
        return;
    }
    const bool isResponse = socket == m_terminalSocket;
    m_deliveredBytes += isResponse ? bytes : 0;
    m_awaitedBytes -= bytes;
    if (m_awaitedBytes > 0)
    {
        return;
    }
    if (isResponse)
    {
        ++m_exchange;
        ScheduleExchange(socket);
    }
    else
    {
        m_awaitedBytes = m_unwrittenBytes[false] = m_content.exchanges[m_exchange].responseBytes;
        Write(socket, socket->GetTxAvailable());
    }
}

void
TcpFlow::Write(Ptr<Socket> socket, uint32_t freeBytes)
{
    uint32_t& unwrittenBytes = m_unwrittenBytes[socket == m_terminalSocket];
    const uint32_t bytes = std::min(unwrittenBytes, freeBytes);
    if (!m_stopped && bytes > 0)
    {
        unwrittenBytes -= bytes;
        socket->Send(Create<Packet>(bytes));
    }
}

} // namespace netsel
