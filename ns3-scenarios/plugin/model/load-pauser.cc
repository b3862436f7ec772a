// SPDX-License-Identifier: GPL-2.0-only
#include "load-pauser.h"

#include "ns3/simulator.h"

#include <algorithm>

using namespace ns3;

namespace netsel
{

constexpr uint64_t FEWEST_BURSTS = 5;
constexpr double LEAST_DELIVERED_SHARE = 0.9;
constexpr double LONGEST_QUEUE_MEMORY_S = 0.8;

LoadPauser::LoadPauser(double watchS)
    : m_watchTime(Seconds(watchS))
{
}

void
LoadPauser::Add(BackgroundLoad* load, uint32_t group, double wiredDelayS)
{
    m_groups[group].loads.push_back(load);
    m_groups[group].wiredDelayS = wiredDelayS;
}

void
LoadPauser::Allow(double fromS, double untilS)
{
    Simulator::Schedule(Seconds(fromS) - Simulator::Now(),
                        &LoadPauser::Watch,
                        this,
                        Seconds(untilS));
}

bool
LoadPauser::IsWatching() const
{
    return m_decision.IsPending();
}

void
LoadPauser::Watch(Time until)
{
    m_watchStart = Simulator::Now();
    m_until = until;
    for (auto& [id, group] : m_groups)
    {
        std::ranges::for_each(group.loads, &BackgroundLoad::ResetTally);
    }
    ScheduleDecision();
}

void
LoadPauser::ScheduleDecision()
{
    if (Simulator::Now() + m_watchTime < m_until)
    {
        m_decision = Simulator::Schedule(m_watchTime, &LoadPauser::Decide, this);
    }
}

void
LoadPauser::Decide()
{
    m_decision.Cancel();
    if (!std::ranges::all_of(m_groups,
                             [this](auto& entry) { return HasShortQueues(entry.second); }))
    {
        // The tallies go on, or a queue near its capacity would pass in some quiet spell.
        ScheduleDecision();
        return;
    }
    for (auto& [id, group] : m_groups)
    {
        for (BackgroundLoad* load : group.loads)
        {
            load->PauseUntil(m_until);
        }
    }
}

bool
LoadPauser::HasShortQueues(const Group& group) const
{
    if (std::ranges::none_of(group.loads, &BackgroundLoad::IsOn))
    {
        return true;
    }
    BackgroundLoad::Tally all;
    for (const BackgroundLoad* load : group.loads)
    {
        all.bursts += load->GetTally().bursts;
        all.sent += load->GetTally().sent;
        all.delivered += load->GetTally().delivered;
        all.delaysS += load->GetTally().delaysS;
    }
    if (all.bursts < FEWEST_BURSTS || all.delivered < LEAST_DELIVERED_SHARE * all.sent)
    {
        return false;
    }
    // A queue fed by Poisson bursts at the rate r, with the mean wait w, forgets its past in about
    // 8 r w^2. That is the relaxation time of the reflected Brownian motion with the same mean.
    const double burstsPerS = all.bursts / (Simulator::Now() - m_watchStart).GetSeconds();
    const double waitS = all.delaysS / all.delivered - group.wiredDelayS;
    return 8 * burstsPerS * waitS * waitS < LONGEST_QUEUE_MEMORY_S;
}

} // namespace netsel
