// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_MEDIUM_HELPER_H
#define NETSEL_MEDIUM_HELPER_H

#include "ns3/channel.h"
#include "ns3/node.h"

namespace netsel
{

class LinkLossModel;

/// Puts one LinkLossModel on the channels of a radio domain and feeds it with plain values.
class MediumHelper
{
  public:
    MediumHelper();
    ~MediumHelper();

    /// `channel` is a YansWifiChannel or a SpectrumChannel.
    void Install(ns3::Ptr<ns3::Channel> channel);

    /// `lossDb` is sampled every `stepS` from time zero. A Doppler shift of zero means no fading.
    /// The two directions fade as one if they have the same random stream.
    void SetLink(ns3::Ptr<ns3::Node> cell,
                 ns3::Ptr<ns3::Node> terminal,
                 const double* lossDb,
                 size_t samples,
                 double stepS,
                 double ricianK,
                 double dopplerHz,
                 int64_t downlinkStream,
                 int64_t uplinkStream);

    /// Take a cell off the air, or put an idle terminal to sleep.
    void ScheduleSilence(ns3::Ptr<ns3::Node> node, double fromS, double untilS);

  private:
    ns3::Ptr<LinkLossModel> m_model;
};

} // namespace netsel

#endif
