// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_WIFI_DELAY_MODELS_H
#define NETSEL_WIFI_DELAY_MODELS_H

#include "ns3/mobility-model.h"
#include "ns3/propagation-delay-model.h"

#include <unordered_map>

namespace netsel
{

/// The speed of light, up to the 3 us of 900 m. A longer Wi-Fi link has its timeouts widened by
/// its operator, whereas in ns-3 every acknowledgement would come too late.
class CappedDelayModel : public ns3::ConstantSpeedPropagationDelayModel
{
  public:
    ns3::Time GetDelay(ns3::Ptr<ns3::MobilityModel> from,
                       ns3::Ptr<ns3::MobilityModel> to) const override;
};

/// A few nanoseconds, different for each sender. ns-3 miscounts interference, and aborts, when
/// OFDMA answers arrive at the very same time and a receiver can lock on to only some of them.
class StaggeredDelayModel : public ns3::PropagationDelayModel
{
  public:
    ns3::Time GetDelay(ns3::Ptr<ns3::MobilityModel> from,
                       ns3::Ptr<ns3::MobilityModel> to) const override;

  private:
    int64_t DoAssignStreams(int64_t stream) override;

    mutable std::unordered_map<const ns3::MobilityModel*, size_t> m_ranks;
};

} // namespace netsel

#endif
