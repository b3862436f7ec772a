// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_SIMULATION_HELPER_H
#define NETSEL_SIMULATION_HELPER_H

#include <cstdint>
#include <string>

namespace netsel
{

/// Run the simulation up to an absolute time. Returns false if something else stopped it sooner.
bool RunUntil(int64_t timeUs);

/// ns-3's hint if this attribute is obsolete, or else nothing. Setting such a one would abort.
std::string ExplainObsolete(const std::string& name);

/// Whether the nodes have objects with this attribute, such as "ns3::WifiPhy::Slot", and none of
/// them has kept its default value.
bool IsDefaultOverridden(const std::string& name);

} // namespace netsel

#endif
