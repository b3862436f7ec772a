// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LTE_BEARER_H
#define NETSEL_LTE_BEARER_H

#include "ns3/lte-enb-net-device.h"
#include "ns3/lte-radio-bearer-info.h"
#include "ns3/lte-rlc.h"
#include "ns3/lte-ue-net-device.h"

namespace netsel
{

/// The terminal's end of its data bearer, or null if it has none.
ns3::Ptr<ns3::LteRadioBearerInfo> GetTerminalBearer(const ns3::LteUeNetDevice& terminal);
/// The serving cell's end of that bearer.
ns3::Ptr<ns3::LteRadioBearerInfo> GetCellBearer(const ns3::LteEnbNetDevice& cell,
                                                const ns3::LteUeNetDevice& terminal);
/// What waits to be sent, or to be sent again.
uint32_t GetWaitingBytes(ns3::LteRlc& sender);
/// Empty the buffer, but for its first packet, which may be partly sent.
void DropWaitingPackets(ns3::LteRlc& sender);

} // namespace netsel

#endif
