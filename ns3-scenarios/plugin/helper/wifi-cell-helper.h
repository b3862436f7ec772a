// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_WIFI_CELL_HELPER_H
#define NETSEL_WIFI_CELL_HELPER_H

#include "ns3/channel.h"
#include "ns3/net-device.h"

namespace ns3
{
class WifiPhyHelper;
}

namespace netsel
{

/// Make a station associate anew if its access point gives up on the association response. The
/// station may have heard it, and ns-3 sends no deauthentication, so all its frames would be lost.
void RejoinIfRefused(ns3::Ptr<ns3::NetDevice> station, ns3::Ptr<ns3::NetDevice> accessPoint);

/// Set the power that a Wi-Fi device radiates. Call it once for each device.
void SetWifiPower(ns3::Ptr<ns3::NetDevice> device, double powerDbm);

/// Give association frames ns-3's usual queue, however short that for data is.
void ResetManagementQueue(ns3::Ptr<ns3::NetDevice> device);

/// Prepare a device that may hear OFDMA frames.
void InstallOfdmaPhy(ns3::Ptr<ns3::NetDevice> device);

/// Make a helper build radios of a subclass, for which ns-3 has no setting.
void SetPhyType(ns3::WifiPhyHelper& helper, const std::string& type);

/// Complete a device with a QuickWifiPhy, once it has its random streams.
void InstallQuickReceiver(ns3::Ptr<ns3::NetDevice> device, bool isUser);

/// ns-3's ideal manager looks for each rate in a list that starts with the oldest standards. Put
/// the rates in use first, which changes no choice. Call it once the simulation has started.
void HastenRateSearch(ns3::Ptr<ns3::NetDevice> device);

/// Give a YansWifiChannel or a SpectrumChannel the propagation delay that suits it.
void SetWifiDelay(ns3::Ptr<ns3::Channel> channel);

/// Give two IPv4 neighbours permanent ARP entries for each other, and restore them whenever a
/// link change, such as a Wi-Fi association, empties the caches.
void PinArp(ns3::Ptr<ns3::NetDevice> a, ns3::Ptr<ns3::NetDevice> b);

} // namespace netsel

#endif
