// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LOSS_WATCHERS_H
#define NETSEL_LOSS_WATCHERS_H

// Each of these tells a PacketTrace of the packets that one part of the way drops.
#include "ns3/net-device.h"

namespace netsel
{

class PacketTrace;

/// One end of a backhaul.
void WatchBackhaulLosses(PacketTrace* trace, ns3::Ptr<ns3::NetDevice> device);
/// The links inside the EPC, which are the only ones with a queue discipline.
void WatchCoreLosses(PacketTrace* trace);
/// An access point or a station.
void WatchWifiLosses(PacketTrace* trace, ns3::Ptr<ns3::NetDevice> device);
/// Both directions of a terminal's bearer, which must exist.
void WatchLteLosses(PacketTrace* trace,
                    ns3::Ptr<ns3::NetDevice> cell,
                    ns3::Ptr<ns3::NetDevice> terminal);

} // namespace netsel

#endif
