// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LOAD_PAUSER_H
#define NETSEL_LOAD_PAUSER_H

#include "background-load.h"

#include <map>

namespace netsel
{

/// Pauses a radio domain's background load while no user is near, but only once it has seen that
/// the queues stay short. They then reach the same state again soon after the pause, whereas those
/// of a network near its capacity can take minutes. It must outlive the simulation.
class LoadPauser
{
  public:
    /// How long the load is watched before the first decision, and between later ones.
    explicit LoadPauser(double watchS);

    /// Loads of one `group` share their queues. `wiredDelayS` is the part of their delay that is
    /// no waiting.
    void Add(BackgroundLoad* load, uint32_t group, double wiredDelayS);
    /// Allow a pause in a period in which the load does not change.
    void Allow(double fromS, double untilS);

    bool IsWatching() const;
    /// Decide now, on what has been seen so far.
    void Decide();

  private:
    struct Group
    {
        std::vector<BackgroundLoad*> loads;
        double wiredDelayS;
    };

    void Watch(ns3::Time until);
    void ScheduleDecision();
    bool HasShortQueues(const Group& group) const;

    const ns3::Time m_watchTime;
    std::map<uint32_t, Group> m_groups;
    ns3::Time m_watchStart;
    ns3::Time m_until;
    ns3::EventId m_decision;
};

} // namespace netsel

#endif
