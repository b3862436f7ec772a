// SPDX-License-Identifier: GPL-2.0-only
#include "route-check.h"

#include "ns3/channel.h"
#include "ns3/ipv4-list-routing.h"
#include "ns3/ipv4-route.h"
#include "ns3/loopback-net-device.h"
#include "ns3/node-list.h"
#include "ns3/sta-wifi-mac.h"
#include "ns3/wifi-net-device.h"

#include <algorithm>
#include <set>
#include <sstream>

using namespace ns3;

namespace netsel
{
namespace
{

// By name, as the plugin links against none of the routing modules.
const std::string AODV = "ns3::aodv::RoutingProtocol";
const std::set<std::string> LEARNING_PROTOCOLS{AODV,
                                               "ns3::dsdv::RoutingProtocol",
                                               "ns3::olsr::RoutingProtocol",
                                               "ns3::Rip"};

Ptr<Ipv4RoutingProtocol>
FindLearner(Ptr<Ipv4RoutingProtocol> routing)
{
    if (auto list = DynamicCast<Ipv4ListRouting>(routing))
    {
        for (uint32_t index = 0; index < list->GetNRoutingProtocols(); ++index)
        {
            int16_t priority;
            if (auto learner = FindLearner(list->GetRoutingProtocol(index, priority)))
            {
                return learner;
            }
        }
    }
    return LEARNING_PROTOCOLS.contains(routing->GetInstanceTypeId().GetName()) ? routing : nullptr;
}

Ptr<Ipv4Route>
LookUpRoute(Ptr<Ipv4RoutingProtocol> routing, Ptr<NetDevice> device, Ipv4Address destination)
{
    Ipv4Header header;
    header.SetDestination(destination);
    Socket::SocketErrno error;
    auto route = routing->RouteOutput(Create<Packet>(), header, device, error);
    // AODV and DSDV park a packet on the loopback device while they have no route.
    const bool leaves = route && !DynamicCast<LoopbackNetDevice>(route->GetOutputDevice());
    return leaves && (!device || route->GetOutputDevice() == device) ? route : nullptr;
}

bool
HasAddress(Ptr<Node> node, Ipv4Address address)
{
    auto ipv4 = node->GetObject<Ipv4>();
    return ipv4 && ipv4->GetInterfaceForAddress(address) >= 0;
}

Ptr<Node>
FindOwner(Ipv4Address address)
{
    const auto owner = std::find_if(NodeList::Begin(), NodeList::End(), [&](Ptr<Node> node) {
        return HasAddress(node, address);
    });
    return owner == NodeList::End() ? nullptr : *owner;
}

/// The node that a packet reaches next. A point-to-point link ignores the next hop's address.
Ptr<Node>
FindNeighbour(Ptr<NetDevice> device, Ipv4Address nextHop)
{
    // A multi-link Wi-Fi device aborts when it is asked for its channel.
    auto channel = device->IsPointToPoint() ? device->GetChannel() : nullptr;
    if (channel && channel->GetNDevices() == 2)
    {
        auto peer = channel->GetDevice(channel->GetDevice(0) == device)->GetNode();
        return peer->GetObject<Ipv4>() ? peer : nullptr;
    }
    return FindOwner(nextHop);
}

bool
HasBridge(Ptr<Node> node)
{
    for (uint32_t index = 0; index < node->GetNDevices(); ++index)
    {
        if (node->GetDevice(index)->IsBridge())
        {
            return true;
        }
    }
    return false;
}

/// Whether `device` asks for `nextHop` in vain. Only the interface that has an address answers
/// ARP for it, and only a bridge joins two kinds of link.
bool
IsOnAnotherLink(Ptr<NetDevice> device, Ipv4Address nextHop)
{
    auto owner = FindOwner(nextHop);
    if (!owner || !device->NeedsArp())
    {
        return false;
    }
    auto ipv4 = owner->GetObject<Ipv4>();
    auto other = ipv4->GetNetDevice(ipv4->GetInterfaceForAddress(nextHop));
    return other->GetInstanceTypeId() != device->GetInstanceTypeId() &&
           std::none_of(NodeList::Begin(), NodeList::End(), HasBridge);
}

bool
RunsAodv(Ptr<Node> node)
{
    auto learner = FindLearner(node->GetObject<Ipv4>()->GetRoutingProtocol());
    return learner && learner->GetInstanceTypeId().GetName() == AODV;
}

template <typename... Words>
RouteGap
GapAt(Ptr<Node> node, const Words&... words)
{
    std::ostringstream text;
    ((text << "node " << node->GetId()) << ... << words);
    return {text.str(), LearnsRoutes(node)};
}

} // namespace

bool
LearnsRoutes(Ptr<Node> node)
{
    return FindLearner(node->GetObject<Ipv4>()->GetRoutingProtocol()) != nullptr;
}

bool
HasRoute(Ptr<NetDevice> device, Ipv4Address destination)
{
    auto routing = device->GetNode()->GetObject<Ipv4>()->GetRoutingProtocol();
    return LookUpRoute(routing, device, destination) != nullptr;
}

RouteGap
FollowRoutes(Ptr<Node> source, Ptr<NetDevice> device, Ipv4Address destination)
{
    std::set<uint32_t> visited;
    for (Ptr<Node> node = source; !HasAddress(node, destination); device = nullptr)
    {
        if (!visited.insert(node->GetId()).second)
        {
            return GapAt(node, " is in a routing loop towards ", destination);
        }
        auto routing = node->GetObject<Ipv4>()->GetRoutingProtocol();
        auto route = LookUpRoute(routing, device, destination);
        if (!route && RunsAodv(node))
        {
            // It looks for a route only once there is a packet, and knows no way out of its mesh.
            if (RunsAodv(FindOwner(destination)))
            {
                return {};
            }
            return {GapAt(node, " runs AODV, and ", destination, " does not").problem, false};
        }
        if (!route)
        {
            return GapAt(node, " has no route to ", destination);
        }
        const bool direct = route->GetGateway().IsAny();
        const Ipv4Address nextHop = direct ? destination : route->GetGateway();
        auto next = FindNeighbour(route->GetOutputDevice(), nextHop);
        if (!next)
        {
            return GapAt(node, " routes through ", nextHop, ", which no node has");
        }
        if (IsOnAnotherLink(route->GetOutputDevice(), nextHop))
        {
            return GapAt(node, " routes through ", nextHop, ", which is on another link");
        }
        // A mesh is one subnet, so a static table beside the protocol takes all of it for near.
        auto learner = FindLearner(routing);
        if (direct && learner && !RunsAodv(node) && LearnsRoutes(next) &&
            route->GetOutputDevice()->GetInstanceTypeId().GetName() == "ns3::WifiNetDevice" &&
            !LookUpRoute(learner, device, destination))
        {
            return GapAt(node, " has learnt no route to ", destination);
        }
        node = next;
    }
    return {};
}

bool
IsLinkUp(Ptr<NetDevice> device)
{
    auto wifi = DynamicCast<WifiNetDevice>(device);
    auto station = wifi ? DynamicCast<StaWifiMac>(wifi->GetMac()) : nullptr;
    auto ipv4 = device->GetNode()->GetObject<Ipv4>();
    return ipv4->IsUp(ipv4->GetInterfaceForDevice(device)) &&
           (!station || station->IsAssociated());
}

} // namespace netsel
