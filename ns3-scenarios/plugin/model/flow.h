// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_H
#define NETSEL_FLOW_H

#include "flow-content.h"
#include "flow-meter.h"

#include "ns3/event-id.h"
#include "ns3/ipv4-address.h"
#include "ns3/net-device.h"
#include "ns3/node.h"
#include "ns3/nstime.h"
#include "ns3/socket.h"

#include <functional>

namespace netsel
{

/// The way from a terminal to its server over one network.
struct Path
{
    ns3::Ptr<ns3::NetDevice> device;
    uint32_t interface;
    ns3::Ipv4Address terminalAddress;
    ns3::Ptr<ns3::Node> server;
    ns3::Ipv4Address serverAddress;
};

/// A flow sends for its lead-in and its duration, of which only the second is measured. Its
/// packets may arrive for the drain time after it stops.
struct FlowTimes
{
    ns3::Time leadIn;
    ns3::Time duration;
    ns3::Time drain;
    ns3::Time deadline; ///< A packet that takes longer is late.
};

/// The two ends of one flow. Sockets hold the flow through their callbacks until it has closed.
class Flow : public ns3::SimpleRefCount<Flow>
{
  public:
    Flow(const Path& path, FlowContent content, const FlowTimes& times);
    virtual ~Flow() = default;

    /// Start now. `onClosed` is called at the end of the drain time.
    void Run(std::function<void()> onClosed);
    /// Whether the result is final.
    bool IsSettled() const;
    FlowResult GetResult() const;

    const Path path;
    const bool tcp;
    uint16_t serverPort;
    FlowMeter meter;
    int64_t packetsMisrouted{0};

  protected:
    virtual void DoStart() = 0;
    virtual void DoStop() = 0;
    virtual void DoClose() = 0;
    /// Set what the application saw.
    virtual void Fill(FlowResult& result) const = 0;
    /// Nothing more is sent, but packets may still arrive.
    void Stop();

    const FlowContent m_content;
    const FlowTimes m_times;
    const ns3::Time m_start;
    ns3::Ptr<ns3::Socket> m_terminalSocket;
    ns3::Ptr<ns3::Socket> m_serverSocket;
    ns3::EventId m_nextSend;
    bool m_stopped{false};

  private:
    void Close();

    std::function<void()> m_onClosed;
    bool m_closed{false};
};

} // namespace netsel

#endif
