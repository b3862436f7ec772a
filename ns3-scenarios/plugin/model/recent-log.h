// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_RECENT_LOG_H
#define NETSEL_RECENT_LOG_H

#include "ns3/simulator.h"

#include <deque>

namespace netsel
{

/// How far back a phone looks before a flow. It holds about three beacons, and fits into the
/// usual drain gap, when the user's last flow has stopped.
constexpr int64_t SENSING_WINDOW_NS = 300'000'000;

inline int64_t
GetNowNs()
{
    return ns3::Simulator::Now().GetNanoSeconds();
}

/// What has happened within the sensing window, oldest first. An entry has an `endNs`.
template <typename Entry>
struct RecentLog : std::deque<Entry>
{
    void Add(int64_t nowNs, const Entry& entry)
    {
        while (!this->empty() && this->front().endNs < nowNs - SENSING_WINDOW_NS)
        {
            this->pop_front();
        }
        this->push_back(entry);
    }
};

} // namespace netsel

#endif
