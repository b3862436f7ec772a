// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_SIMULATION_HELPER_H
#define NETSEL_SIMULATION_HELPER_H

#include "ns3/net-device.h"

namespace netsel
{

/// Run the simulation up to an absolute time. Returns false if something else stopped it sooner.
bool RunUntil(int64_t timeUs);

/// False for a Wi-Fi station that is not associated, which the device itself does not report.
bool IsLinkUp(ns3::Ptr<ns3::NetDevice> device);

/// Give two IPv4 neighbours permanent ARP entries for each other, and restore them whenever a
/// link change, such as a Wi-Fi association, empties the caches.
void PinArp(ns3::Ptr<ns3::NetDevice> a, ns3::Ptr<ns3::NetDevice> b);

} // namespace netsel

#endif
