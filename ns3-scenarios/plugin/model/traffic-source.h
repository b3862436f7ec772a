// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_TRAFFIC_SOURCE_H
#define NETSEL_TRAFFIC_SOURCE_H

#include <cstdint>
#include <string>
#include <vector>

namespace netsel
{

/// A message that a stream sends over UDP at one moment.
struct Frame
{
    double atS;
    uint32_t bytes;
    bool uplink;
};

/// The parameters of a traffic type, which Python fills in. docs/traffic.md explains them.
struct TrafficSource
{
    std::string model;
    double downMbps{0};
    double upMbps{0};
    double framesHz{0};
    double segmentS{0};
    uint32_t downloadBytes{0}; ///< 0 leaves the size to the model.
    int64_t leadInUs{0};
    int64_t deadlineUs{0};
    std::vector<Frame> frames; ///< In time order, from 0.
    double framesPeriodS{0};   ///< The time after which they repeat.

    void AddFrame(double atS, uint32_t bytes, bool uplink)
    {
        frames.push_back({atS, bytes, uplink});
    }

    /// Whether goodput counts on the uplink.
    bool IsMainlyUplink() const
    {
        return upMbps > downMbps;
    }
};

} // namespace netsel

#endif
