// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LTE_CELL_HELPER_H
#define NETSEL_LTE_CELL_HELPER_H

#include "ns3/channel.h"
#include "ns3/net-device.h"

namespace netsel
{

/// Size the two buffers of a terminal's bearer, which must not have carried data yet, and let it
/// survive a loss of coverage. Returns false if the terminal has no bearer.
///
/// An unacknowledged-mode receiver that has missed over 512 PDUs takes the next ones for old and
/// discards up to 512 of them. A real terminal re-establishes its bearer first. ns-3 aborts when
/// it tries, so the receiver's window is moved along while it hears nothing.
bool PrepareBearer(ns3::Ptr<ns3::NetDevice> cell,
                   ns3::Ptr<ns3::NetDevice> terminal,
                   uint32_t bufferBytes);

/// Put a GrantShaper between a cell's MAC and its scheduler.
void ShapeGrants(ns3::Ptr<ns3::NetDevice> cell);

/// Give a cell whose grants are shaped a FairShortlist, if its scheduler is proportional-fair.
void ShortlistTerminals(ns3::Ptr<ns3::NetDevice> cell);

/// Hand the PHY of a neighbour that has attached to its cell's LeanTerminalGroup.
void MakeLean(ns3::Ptr<ns3::NetDevice> cell, ns3::Ptr<ns3::NetDevice> terminal);

/// Put a ForeignCellFilter on one of LTE's two channels.
void FilterForeignCells(ns3::Ptr<ns3::Channel> channel, double attachEndS);

} // namespace netsel

#endif
