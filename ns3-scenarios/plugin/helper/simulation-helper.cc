// SPDX-License-Identifier: GPL-2.0-only
#include "simulation-helper.h"

#include "ns3/arp-cache.h"
#include "ns3/ipv4-interface.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/sta-wifi-mac.h"
#include "ns3/wifi-net-device.h"

using namespace ns3;

namespace netsel
{
namespace
{

Ptr<Ipv4Interface>
GetInterface(Ptr<NetDevice> device)
{
    auto ipv4 = device->GetNode()->GetObject<Ipv4L3Protocol>();
    return ipv4->GetInterface(ipv4->GetInterfaceForDevice(device));
}

void
AddArpEntry(NetDevice* owner, NetDevice* neighbour)
{
    auto cache = GetInterface(owner)->GetArpCache();
    const Ipv4Address address = GetInterface(neighbour)->GetAddress(0).GetLocal();
    ArpCache::Entry* entry = cache->Lookup(address);
    entry = entry ? entry : cache->Add(address);
    entry->SetMacAddress(neighbour->GetAddress());
    entry->MarkPermanent();
}

} // namespace

bool
RunUntil(int64_t timeUs)
{
    const Time end = MicroSeconds(timeUs);
    if (end < Simulator::Now())
    {
        return false;
    }
    Simulator::Stop(end - Simulator::Now());
    Simulator::Run();
    return Simulator::Now() == end;
}

bool
IsLinkUp(Ptr<NetDevice> device)
{
    auto wifi = DynamicCast<WifiNetDevice>(device);
    auto station = wifi ? DynamicCast<StaWifiMac>(wifi->GetMac()) : nullptr;
    return GetInterface(device)->IsUp() && (!station || station->IsAssociated());
}

void
PinArp(Ptr<NetDevice> a, Ptr<NetDevice> b)
{
    for (auto [owner, neighbour] : {std::pair{a, b}, std::pair{b, a}})
    {
        // ARP registered its flush earlier, so this runs after it.
        auto add = MakeBoundCallback(&AddArpEntry, PeekPointer(owner), PeekPointer(neighbour));
        owner->AddLinkChangeCallback(add);
        add();
    }
}

} // namespace netsel
