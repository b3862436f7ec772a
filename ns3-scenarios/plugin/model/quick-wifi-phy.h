// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_QUICK_WIFI_PHY_H
#define NETSEL_QUICK_WIFI_PHY_H

#include "quick-receiver.h"
#include "yans-phy.h"

namespace netsel
{

class AirtimeMeter;

/// A Yans radio that sends each frame to the QuickReceivers of the others on its channel, which
/// must all be of this class.
class QuickWifiPhy : public YansPhy
{
  public:
    static ns3::TypeId GetTypeId();

    /// Call it once the device is complete and has its streams.
    void InstallReceiver(bool isUser);
    /// Tell a meter of each frame that this radio sends or that reaches it.
    void SetMeter(AirtimeMeter* meter);

    void StartTx(ns3::Ptr<const ns3::WifiPpdu> ppdu) override;

  private:
    std::optional<QuickReceiver> m_receiver;
    AirtimeMeter* m_meter{nullptr};
    uint32_t m_node{0};
    bool m_isUser{false};
    std::vector<ns3::Time> m_delays; ///< To each radio of the channel.
};

} // namespace netsel

#endif
