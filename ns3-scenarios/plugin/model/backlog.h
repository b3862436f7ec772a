// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BACKLOG_H
#define NETSEL_BACKLOG_H

#include "ns3/object.h"

#include <functional>

namespace netsel
{

/// Aggregated to a terminal's device whose own queues can outlast a drain gap. What a flow leaves
/// there would spoil the next one in a recording, and not in a run that sent it elsewhere.
class Backlog : public ns3::Object
{
  public:
    static ns3::TypeId GetTypeId()
    {
        static ns3::TypeId tid =
            ns3::TypeId("netsel::Backlog").SetParent<ns3::Object>().SetGroupName("Netsel");
        return tid;
    }

    /// Called when the last flow over the device has closed.
    std::function<void()> drop;
};

} // namespace netsel

#endif
