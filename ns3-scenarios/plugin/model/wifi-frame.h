// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_WIFI_FRAME_H
#define NETSEL_WIFI_FRAME_H

#include "ns3/wifi-phy.h"
#include "ns3/wifi-ppdu.h"
#include "ns3/wifi-psdu.h"

namespace netsel
{

/// What every receiver needs to know of one transmission, worked out once for all of them.
/// Times count from the frame's start.
struct WifiFrame : ns3::SimpleRefCount<WifiFrame>
{
    /// A header field, or one MPDU of the payload.
    struct Part
    {
        ns3::WifiPpduField field;
        ns3::Time start;
        ns3::Time end;
        ns3::WifiMode mode;
    };

    WifiFrame(ns3::Ptr<const ns3::WifiPpdu> ppdu, const ns3::WifiPhy& sender, bool fromUser);

    const ns3::Ptr<const ns3::WifiPpdu> ppdu;
    const ns3::Ptr<const ns3::WifiPsdu> psdu;
    const ns3::WifiTxVector txVector; ///< As the headers give it.
    const ns3::Time duration;
    const ns3::Time navDuration;
    const ns3::Mac48Address addressee;
    const bool fromUser;
    const bool isBeacon;
    const bool reservesMedium; ///< An RTS or a CTS.
    const ns3::MHz_u payloadWidth;
    const ns3::MHz_u headerWidth;
    std::vector<Part> parts;
    size_t firstMpdu;       ///< Its position in `parts`.
    size_t lastSignalField; ///< Likewise. By its end a receiver knows the streams and the width.
};

} // namespace netsel

#endif
