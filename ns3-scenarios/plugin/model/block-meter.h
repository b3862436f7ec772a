// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BLOCK_METER_H
#define NETSEL_BLOCK_METER_H

#include "recent-log.h"

namespace netsel
{

/// The resource blocks that an LTE cell has granted in one direction, and to whom.
class BlockMeter
{
  public:
    /// `unitsPerSubframe` is how many blocks, or groups of them, the scheduler can give out.
    explicit BlockMeter(uint32_t unitsPerSubframe)
        : m_unitsPerSubframe(unitsPerSubframe)
    {
    }

    void NoteGrant(uint16_t rnti, uint16_t units)
    {
        const int64_t nowNs = GetNowNs();
        m_grants.Add(nowNs, {nowNs, rnti, units});
    }

    /// The share of a recent period of whole subframes that went to others than `rnti`.
    double GetUsedShare(uint16_t rnti, int64_t fromNs, int64_t untilNs) const
    {
        int64_t units = 0;
        for (const Grant& grant : m_grants)
        {
            const bool counts =
                grant.rnti != rnti && fromNs <= grant.endNs && grant.endNs < untilNs;
            units += counts ? grant.units : 0;
        }
        return units / ((untilNs - fromNs) / 1e6 * m_unitsPerSubframe);
    }

  private:
    struct Grant
    {
        int64_t endNs;
        uint16_t rnti;
        uint16_t units;
    };

    const uint32_t m_unitsPerSubframe;
    RecentLog<Grant> m_grants;
};

} // namespace netsel

#endif
