// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_CONTENT_H
#define NETSEL_FLOW_CONTENT_H

#include "traffic-source.h"

namespace netsel
{

/// A TCP request and its response. It starts when the one before has ended.
struct Exchange
{
    double notBeforeS;
    uint32_t requestBytes;
    uint32_t responseBytes;
};

/// What a flow will send, timed from the start of its lead-in. It is drawn before the flow starts,
/// so no network can change it.
struct FlowContent
{
    std::vector<Frame> frames;       ///< In time order; empty for a TCP flow.
    std::vector<Exchange> exchanges; ///< Empty for a UDP flow.
    bool mainlyUplink{false};        ///< The direction in which goodput counts.
    double mediaMbps{0};             ///< The rate at which a player plays the responses, if any.
};

/// Draw a flow that is measured for `durationS`, using ns-3 random stream `stream`.
FlowContent DrawFlowContent(const TrafficSource& source, double durationS, int64_t stream);

} // namespace netsel

#endif
