// SPDX-License-Identifier: GPL-2.0-only
#include "flow.h"

#include "sockets.h"

#include "ns3/simulator.h"

using namespace ns3;

namespace netsel
{

Flow::Flow(const Path& path, FlowContent content, const FlowTimes& times)
    : path(path),
      tcp(!content.exchanges.empty()),
      meter(Simulator::Now() + times.leadIn, times.deadline),
      m_content(std::move(content)),
      m_times(times),
      m_start(Simulator::Now()),
      m_terminalSocket(OpenSocket(path.device->GetNode(), tcp)),
      m_serverSocket(OpenSocket(path.server, tcp))
{
    // Bound to the device and to no address: with an address, UDP would ignore the device.
    m_terminalSocket->BindToNetDevice(path.device);
    serverPort = GetPort(m_serverSocket);
}

void
Flow::Run(std::function<void()> onClosed)
{
    m_onClosed = std::move(onClosed);
    DoStart();
    // Both are scheduled now, so that they come before a halt of the simulator at the same time.
    const Time length = m_times.leadIn + m_times.duration;
    Simulator::Schedule(length, &Flow::Stop, Ptr(this));
    Simulator::Schedule(length + m_times.drain, &Flow::Close, Ptr(this));
}

void
Flow::Stop()
{
    if (m_stopped)
    {
        return;
    }
    m_stopped = true;
    m_nextSend.Cancel();
    DoStop();
    Simulator::Schedule(m_times.drain, &Flow::Close, Ptr(this));
}

void
Flow::Close()
{
    if (m_closed)
    {
        return;
    }
    m_closed = true;
    DoClose();
    m_terminalSocket = nullptr;
    m_serverSocket = nullptr;
    m_nextSend = EventId();
    m_onClosed();
}

bool
Flow::IsSettled() const
{
    return m_closed || (m_stopped && !meter.HasPacketsInFlight());
}

FlowResult
Flow::GetResult() const
{
    FlowResult result;
    result.packetsMisrouted = packetsMisrouted;
    result.durationS = m_times.duration.GetMicroSeconds() / 1e6;
    meter.Fill(result, !tcp);
    Fill(result);
    return result;
}

} // namespace netsel
