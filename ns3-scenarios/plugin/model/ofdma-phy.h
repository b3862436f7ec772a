// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_OFDMA_PHY_H
#define NETSEL_OFDMA_PHY_H

#include "ns3/he-phy.h"

namespace netsel
{

/// ns-3 sends an OFDMA frame as two signals, and aborts if a receiver gets only the first, as it
/// does when the second is too weak or a radio falls silent in between. Here that frame is lost.
class OfdmaPhy : public ns3::HePhy
{
  public:
    /// Take the place of the 802.11ax part of `phy`.
    static void Install(ns3::Ptr<ns3::WifiPhy> phy);

    /// An access point reads an answer by its trigger only if it is one to that trigger. ns-3 would
    /// also apply it to another cell's station of the same number, and abort on the mismatch.
    ns3::Ptr<const ns3::WifiPpdu> GetRxPpduFromTxPpdu(ns3::Ptr<const ns3::WifiPpdu> ppdu) override;

  private:
    PhyFieldRxStatus DoEndReceiveField(ns3::WifiPpduField field,
                                       ns3::Ptr<ns3::Event> event) override;
    void DoResetReceive(ns3::Ptr<ns3::Event> event) override;
};

} // namespace netsel

#endif
