// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_ROUTE_CHECK_H
#define NETSEL_ROUTE_CHECK_H

#include "ns3/ipv4-address.h"
#include "ns3/net-device.h"
#include "ns3/node.h"

#include <string>

namespace netsel
{

/// Where the routes towards an address end too soon.
struct RouteGap
{
    std::string problem;  ///< Empty if they reach it.
    bool mayClose{false}; ///< A routing protocol may yet find the way.
};

/// Whether a protocol such as AODV, OLSR or RIP finds the node's routes while the simulation runs.
bool LearnsRoutes(ns3::Ptr<ns3::Node> node);

/// Whether the device's node has a route to `destination` that leaves by it.
bool HasRoute(ns3::Ptr<ns3::NetDevice> device, ns3::Ipv4Address destination);

/// Follow the routing tables from node to node, sending nothing. `device` may be null; otherwise
/// the first hop must leave by it. Some node must have the address.
RouteGap FollowRoutes(ns3::Ptr<ns3::Node> source,
                      ns3::Ptr<ns3::NetDevice> device,
                      ns3::Ipv4Address destination);

/// False for a Wi-Fi station that is not associated, which the device itself does not report.
bool IsLinkUp(ns3::Ptr<ns3::NetDevice> device);

} // namespace netsel

#endif
