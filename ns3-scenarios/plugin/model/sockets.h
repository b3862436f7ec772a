// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_SOCKETS_H
#define NETSEL_SOCKETS_H

#include "ns3/socket.h"

namespace netsel
{

/// A socket bound to a free port on any address. TCP follows the node's attributes, with
/// LinuxCubic and LinuxPrr in place of ns-3's Cubic and PRR, on accepted sockets too.
ns3::Ptr<ns3::Socket> OpenSocket(ns3::Ptr<ns3::Node> node, bool tcp);

uint16_t GetPort(ns3::Ptr<ns3::Socket> socket);

/// Empty the receive buffer and return the number of bytes that it held.
uint32_t Drain(ns3::Ptr<ns3::Socket> socket);

/// End a TCP connection now. Close() would go on sending what is buffered.
void Reset(ns3::Ptr<ns3::Socket> socket);

} // namespace netsel

#endif
