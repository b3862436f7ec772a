// SPDX-License-Identifier: GPL-2.0-only
#include "wifi-cell-helper.h"

#include "../model/ofdma-phy.h"
#include "../model/quick-wifi-phy.h"
#include "../model/wifi-delay-models.h"
#include "../model/wifi-internals.h"

#include "ns3/arp-cache.h"
#include "ns3/ipv4-interface.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-channel.h"
#include "ns3/sta-wifi-mac.h"
#include "ns3/wifi-mac-queue.h"
#include "ns3/wifi-mpdu.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-phy.h"
#include "ns3/yans-wifi-channel.h"

using namespace ns3;

namespace netsel
{
namespace
{

void
RejoinIfUnknown(StaWifiMac* station, WifiMac* accessPoint)
{
    if (station->IsAssociated() &&
        !accessPoint->GetWifiRemoteStationManager()->IsAssociated(station->GetAddress()))
    {
        // The only public way to end an association.
        station->NotifyChannelSwitching(SINGLE_LINK_OP_ID);
    }
}

void
OnDropped(StaWifiMac* station, WifiMac* accessPoint, WifiMacDropReason, Ptr<const WifiMpdu> mpdu)
{
    const WifiMacHeader& header = mpdu->GetHeader();
    if (header.IsAssocResp() && header.GetAddr1() == station->GetAddress())
    {
        // By then the access point has recorded the failure.
        Simulator::ScheduleNow(&RejoinIfUnknown, station, accessPoint);
    }
}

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

void
RejoinIfRefused(Ptr<NetDevice> station, Ptr<NetDevice> accessPoint)
{
    auto own = DynamicCast<StaWifiMac>(DynamicCast<WifiNetDevice>(station)->GetMac());
    auto cell = DynamicCast<WifiNetDevice>(accessPoint)->GetMac();
    auto onDropped = MakeBoundCallback(&OnDropped, PeekPointer(own), PeekPointer(cell));
    cell->TraceConnectWithoutContext("DroppedMpdu", onDropped);
}

void
SetWifiPower(Ptr<NetDevice> device, double powerDbm)
{
    auto phy = DynamicCast<WifiNetDevice>(device)->GetPhy();
    // An OFDMA trigger frame can state no other power, so the antenna makes up the rest.
    const double statedDbm = std::clamp(powerDbm, -20.0, 40.0);
    phy->SetTxPowerStart(statedDbm);
    phy->SetTxPowerEnd(statedDbm);
    phy->SetTxGain(phy->GetTxGain() + powerDbm - statedDbm);
}

void
ResetManagementQueue(Ptr<NetDevice> device)
{
    auto queue = DynamicCast<WifiNetDevice>(device)->GetMac()->GetTxopQueue(AC_VO);
    queue->SetMaxSize(QueueSize("500p"));
    queue->SetMaxDelay(MilliSeconds(500));
}

void
InstallOfdmaPhy(Ptr<NetDevice> device)
{
    OfdmaPhy::Install(DynamicCast<WifiNetDevice>(device)->GetPhy());
}

void
SetPhyType(WifiPhyHelper& helper, const std::string& type)
{
    inside::PhyFactories(helper).front().SetTypeId(type);
}

void
InstallQuickReceiver(Ptr<NetDevice> device, bool isUser)
{
    DynamicCast<QuickWifiPhy>(DynamicCast<WifiNetDevice>(device)->GetPhy())
        ->InstallReceiver(isUser);
}

void
HastenRateSearch(Ptr<NetDevice> device)
{
    auto wifi = DynamicCast<WifiNetDevice>(device);
    if (auto manager = DynamicCast<IdealWifiManager>(wifi->GetRemoteStationManager()))
    {
        std::ranges::stable_partition(inside::RateThresholds(*manager), [&](const auto& entry) {
            return entry.second.GetModulationClass() == WIFI_MOD_CLASS_HE &&
                   entry.second.GetChannelWidth() == wifi->GetPhy()->GetChannelWidth();
        });
    }
}

void
SetWifiDelay(Ptr<Channel> channel)
{
    if (auto yans = DynamicCast<YansWifiChannel>(channel))
    {
        yans->SetPropagationDelayModel(CreateObject<CappedDelayModel>());
        return;
    }
    auto spectrum = DynamicCast<SpectrumChannel>(channel);
    spectrum->SetPropagationDelayModel(CreateObject<StaggeredDelayModel>());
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
