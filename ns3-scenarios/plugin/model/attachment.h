// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_ATTACHMENT_H
#define NETSEL_ATTACHMENT_H

#include "flow-result.h"
#include "route-check.h"
#include "traffic-source.h"

#include "ns3/log.h"
#include "ns3/node.h"

#include <map>

namespace ns3
{
class Ipv4Header;
}

namespace netsel
{

class Captures;
class Flow;
struct Path;

/// The plugin's entry: sends flows between a terminal and a server, and measures them.
/// It works at the IP layer, so any kind of device will do. It must outlive the simulation.
class Attachment
{
  public:
    Attachment(ns3::Ptr<ns3::Node> terminal, ns3::Ptr<ns3::Node> server);
    ~Attachment();

    /// Declare the next network by the terminal's address on it. `serverAddress` and `gateway`
    /// may be empty. Returns what is wrong, or an empty string.
    std::string AddNetwork(const std::string& address,
                           const std::string& serverAddress,
                           const std::string& gateway);

    /// Whether the interface is up and, for a Wi-Fi station, associated.
    bool IsConnected(uint32_t network) const;

    /// Follow the routes to the server and back, as they are now.
    RouteGap FindRouteGap(uint32_t network) const;

    /// Start a flow now. Its content depends on the id, the source and ns-3's seed alone.
    void StartFlow(int64_t id,
                   uint32_t network,
                   const TrafficSource& source,
                   int64_t durationUs,
                   int64_t drainUs);

    /// Whether a flow's result is final, which it often is before its time is up.
    bool IsSettled(int64_t id) const;

    /// The flow's result as of now. It is kept until this call.
    FlowResult TakeResult(int64_t id);

    /// Show the flows' packets to the traces.
    void SetCaptures(Captures* captures);
    /// A forked copy calls this so as to leave its parent's files alone.
    void MuteCaptures();

  private:
    void Observe(bool atTerminal,
                 bool sending,
                 const ns3::Ipv4Header& header,
                 ns3::Ptr<const ns3::Packet> packet,
                 uint32_t interface);
    void Finish(int64_t id, const Flow& flow);

    static ns3::LogComponent g_log;
    ns3::Ptr<ns3::Node> m_terminal;
    ns3::Ptr<ns3::Node> m_server;
    std::vector<Path> m_paths;
    std::map<int64_t, ns3::Ptr<Flow>> m_flows;
    /// With their ids, by TCP or not, and server port.
    std::map<std::pair<bool, uint16_t>, std::pair<int64_t, Flow*>> m_liveFlows;
    Captures* m_captures{nullptr};
};

} // namespace netsel

#endif
