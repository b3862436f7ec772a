// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_YANS_PHY_H
#define NETSEL_YANS_PHY_H

#include "ns3/yans-wifi-phy.h"

namespace netsel
{

/// ns-3's Yans radio, with TimedDraws and one fault mended.
///
/// When a stronger frame follows a weaker one within 4 us, as it can in a collision, ns-3 decodes
/// it as if the weaker were not there: 1024-QAM gets through at an SINR of 7 dB.
class YansPhy : public ns3::YansWifiPhy
{
  public:
    static ns3::TypeId GetTypeId();

    int64_t AssignStreams(int64_t stream) override;
    /// ns-3 counts the weaker frame only in bands within this range, and Yans has its one at 0 Hz.
    ns3::FrequencyRange GetCurrentFrequencyRange() const override;
};

} // namespace netsel

#endif
