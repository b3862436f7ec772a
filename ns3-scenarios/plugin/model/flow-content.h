// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_CONTENT_H
#define NETSEL_FLOW_CONTENT_H

#include <cstdint>
#include <string>
#include <vector>

namespace netsel
{

/// One UDP packet, timed from the start of its flow.
struct Datagram
{
    double atS;
    uint32_t bytes;
    bool uplink;
};

/// A TCP request and its response. It starts when the one before has ended.
struct Exchange
{
    double notBeforeS;
    uint32_t requestBytes;
    uint32_t responseBytes;
};

/// What a flow will send. It is drawn before the flow starts, so no network can change it.
struct FlowContent
{
    std::vector<Datagram> datagrams; ///< In time order; empty for a TCP flow.
    std::vector<Exchange> exchanges; ///< Empty for a UDP flow.
    bool mainlyUplink{false};        ///< The direction in which goodput counts.
    bool isDownload{false};          ///< Goodput counts until the last byte, if that is sooner.
};

/// Draw a flow from the source model of its traffic type, using ns-3 random stream `stream`.
FlowContent DrawFlowContent(const std::string& trafficType, double durationS, int64_t stream);

/// One request, answered with this many bytes.
FlowContent DownloadContent(uint32_t bytes);

} // namespace netsel

#endif
