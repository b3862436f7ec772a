// SPDX-License-Identifier: GPL-2.0-only
#include "tcp-flow.h"

#include "sockets.h"

#include "ns3/inet-socket-address.h"
#include "ns3/simulator.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/tcp-rx-buffer.h"
#include "ns3/tcp-socket-base.h"

using namespace ns3;

namespace netsel
{

constexpr double PLAYER_START_UP_S = 1;

void
TcpFlow::DoStart()
{
    if (m_content.mediaMbps > 0)
    {
        // Without a lead-in it is no segment ahead, so that second is its only buffer.
        m_player.emplace(m_content.mediaMbps,
                         m_times.leadIn.IsZero() ? PLAYER_START_UP_S : 0,
                         std::max(m_times.leadIn.GetSeconds(), PLAYER_START_UP_S));
        Simulator::Schedule(m_times.leadIn, &TcpFlow::EndLeadIn, Ptr(this));
    }
    m_serverSocket->Listen();
    m_serverSocket->SetAcceptCallback({}, MakeCallback(&TcpFlow::Accept, Ptr(this)));
    m_terminalSocket->SetConnectCallback(MakeCallback(&TcpFlow::ScheduleExchange, Ptr(this)), {});
    m_terminalSocket->SetRecvCallback(MakeCallback(&TcpFlow::Receive, Ptr(this)));
    m_terminalSocket->SetSendCallback(MakeCallback(&TcpFlow::Write, Ptr(this)));
    m_terminalSocket->Connect(InetSocketAddress(path.serverAddress, serverPort));
}

void
TcpFlow::DoStop()
{
    NoteDelivered(0);
    m_finalBytes = CountReceivedBytes();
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
TcpFlow::DoClose()
{
    if (m_drain)
    {
        path.device->GetNode()->GetObject<TcpL4Protocol>()->DeAllocate(m_drain);
    }
    m_acceptedSocket = nullptr;
}

void
TcpFlow::Fill(FlowResult& result) const
{
    uint64_t wantedBytes = 0;
    for (const Exchange& exchange : m_content.exchanges)
    {
        wantedBytes += exchange.responseBytes;
    }
    const Time end = m_completion.value_or(m_times.leadIn + m_times.duration);
    const double mbpsPerByte = 8e-6 / (end - m_times.leadIn - m_idleTime).GetSeconds();
    result.offeredMbps = (wantedBytes - m_leadInBytes) * mbpsPerByte;
    result.throughputMbps = (m_finalBytes - m_leadInBytes) * mbpsPerByte;
    if (m_player)
    {
        result.stallS = m_player->GetStallS();
    }
    else if (m_completion)
    {
        result.completionS = m_completion->GetSeconds();
    }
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
        const Time due = Max(Seconds(m_content.exchanges[m_exchange].notBeforeS), GetAge());
        m_idleTime += Max(due, m_times.leadIn) - Max(GetAge(), m_times.leadIn);
        m_nextSend = Simulator::Schedule(due - GetAge(), &TcpFlow::Request, this);
    }
    else
    {
        m_completion = GetAge();
        // TCP is still inside this socket, so not at once.
        m_nextSend = Simulator::ScheduleNow(&TcpFlow::Stop, this);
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
    NoteDelivered(isResponse ? bytes : 0);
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

void
TcpFlow::NoteDelivered(uint32_t bytes)
{
    m_deliveredBytes += bytes;
    if (m_player)
    {
        m_player->Advance(GetAge().GetSeconds(), bytes);
    }
}

void
TcpFlow::EndLeadIn()
{
    m_leadInBytes = CountReceivedBytes();
}

uint64_t
TcpFlow::CountReceivedBytes() const
{
    // Bytes behind a gap count too. Those of a lead-in would else lift goodput above the link.
    return m_deliveredBytes + DynamicCast<TcpSocketBase>(m_terminalSocket)->GetRxBuffer()->Size();
}

Time
TcpFlow::GetAge() const
{
    return Simulator::Now() - m_start;
}

} // namespace netsel
