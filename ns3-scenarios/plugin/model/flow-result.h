// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_RESULT_H
#define NETSEL_FLOW_RESULT_H

#include <cstdint>

namespace netsel
{

/// A finished flow. Delay and jitter are NaN where too few packets arrived to define them.
struct FlowResult
{
    int64_t packetsSent;
    int64_t packetsArrived;
    int64_t packetsMisrouted; ///< Crossed another of the terminal's devices than the chosen one.
    double offeredMbps;
    double throughputMbps;
    double delayS;
    double jitterS;
    double lossRate;
};

} // namespace netsel

#endif
