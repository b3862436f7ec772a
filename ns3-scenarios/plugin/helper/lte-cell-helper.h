// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LTE_CELL_HELPER_H
#define NETSEL_LTE_CELL_HELPER_H

#include "ns3/channel.h"
#include "ns3/net-device.h"

namespace netsel
{

/// Put a GrantShaper between a cell's MAC and its scheduler.
void ShapeGrants(ns3::Ptr<ns3::NetDevice> cell);

/// Put a ForeignCellFilter on one of LTE's two channels.
void FilterForeignCells(ns3::Ptr<ns3::Channel> channel, double attachEndS);

} // namespace netsel

#endif
