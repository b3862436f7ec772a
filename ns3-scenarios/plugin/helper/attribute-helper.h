// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_ATTRIBUTE_HELPER_H
#define NETSEL_ATTRIBUTE_HELPER_H

#include <string>

namespace netsel
{

/// Whether the nodes have objects with this attribute, such as "ns3::WifiPhy::Slot", and none of
/// them has kept its default value.
bool IsDefaultOverridden(const std::string& name);

} // namespace netsel

#endif
