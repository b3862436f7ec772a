// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_RESULT_H
#define NETSEL_FLOW_RESULT_H

#include <cmath>
#include <cstdint>

namespace netsel
{

/// The measured part of a finished flow. What is not defined for it is NaN.
struct FlowResult
{
    int64_t packetsSent{0};
    int64_t packetsArrived{0};
    int64_t packetsMisrouted{0}; ///< Crossed another of the terminal's devices than the chosen one.
    double durationS{0};
    double offeredMbps{0};
    double throughputMbps{0};
    double delayS{NAN};
    double delayP95S{NAN};
    double jitterS{NAN};
    double lossRate{1};
    double lateShare{1};
    double latePacketShare{1};
    double completionS{NAN};
    double stallS{NAN};
    double dataMb{0};
};

} // namespace netsel

#endif
