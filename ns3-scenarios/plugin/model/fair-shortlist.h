// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FAIR_SHORTLIST_H
#define NETSEL_FAIR_SHORTLIST_H

#include "ns3/lte-fr-no-op-algorithm.h"
#include "ns3/pf-ff-mac-scheduler.h"

#include <array>
#include <set>

namespace netsel
{

/// Spares ns-3's proportional-fair scheduler the terminals that cannot win a group of blocks.
///
/// For each group the scheduler weighs every terminal, at a cost that grows with their square. It
/// first asks the frequency reuse algorithm whether the terminal may use the group. This takes that
/// place, and refuses those with no data and those that another is sure to beat. No grant changes.
class FairShortlist : public ns3::LteFrNoOpAlgorithm
{
  public:
    static ns3::TypeId GetTypeId();

    FairShortlist(ns3::Ptr<ns3::PfFfMacScheduler> scheduler, uint16_t blocks);
    /// Call before the scheduler plans a subframe, with the feedback that it is about to get.
    void StartSubframe(const std::vector<ns3::DlInfoListElement_s>& feedback);

  private:
    bool DoIsDlRbgAvailableForUe(int group, uint16_t rnti) override;
    void Draw();
    void Weigh(uint16_t rnti);

    ns3::Ptr<ns3::PfFfMacScheduler> m_scheduler;
    std::array<double, 16> m_bytesPerS; ///< Of one group, by CQI.
    std::set<uint16_t> m_mayRepeat;     ///< Those that repeat a block get no new data.
    bool m_isDrawn{false};
    std::vector<double> m_bestPriorities; ///< By group.
    std::vector<uint16_t> m_favourites;   ///< By group.
    std::vector<uint16_t> m_uncertain;    ///< These are left to the scheduler.
};

} // namespace netsel

#endif
