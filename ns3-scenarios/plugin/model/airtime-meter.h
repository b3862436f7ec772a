// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_AIRTIME_METER_H
#define NETSEL_AIRTIME_METER_H

#include "recent-log.h"

#include "ns3/mac48-address.h"
#include "ns3/net-device.h"

namespace ns3
{
class PropagationLossModel;
struct SpectrumSignalParameters;
class WifiNetDevice;
class WifiPhy;
class WifiPpdu;
} // namespace ns3

namespace netsel
{

/// When an access point's primary channel is busy, and with whose frames. It follows the frames
/// and not the radio's state, which knows no senders and which the short cuts pass by.
/// It must outlive the simulation.
class AirtimeMeter
{
  public:
    struct Frame
    {
        int64_t startNs;
        int64_t endNs;
        uint32_t senderNode;
        ns3::Mac48Address addressee; ///< Zero if there are several.
    };

    /// Make it once every radio of the channel exists.
    explicit AirtimeMeter(ns3::Ptr<ns3::NetDevice> accessPoint);

    /// The busy share of a recent period, without the frames from and to any radio of `user`.
    double GetBusyShare(const ns3::Node& user, int64_t fromNs, int64_t untilNs) const;

    /// A frame on its own channel starts now. The access point's own are infinitely strong.
    void NoteFrame(const Frame& frame, double heardDbm);

    ns3::WifiNetDevice& accessPoint;

  private:
    void Follow(ns3::WifiPhy& sender, ns3::PropagationLossModel* loss);
    void NoteArrival(ns3::Ptr<const ns3::SpectrumSignalParameters> signal,
                     uint32_t senderNode,
                     double powerDbm,
                     ns3::Time duration);

    ns3::WifiPhy& m_phy;
    const double m_detectionDbm; ///< The weakest frame on its own channel that it defers to.
    RecentLog<Frame> m_frames;
};

} // namespace netsel

#endif
