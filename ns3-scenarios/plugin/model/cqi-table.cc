// SPDX-License-Identifier: GPL-2.0-only
#include "cqi-table.h"

#include "ns3/spectrum-value.h"

#include <algorithm>

using namespace ns3;

namespace netsel
{

CqiTable::CqiTable(size_t groupBlocks)
    : m_groupBlocks(groupBlocks),
      m_amc(CreateObject<LteAmc>())
{
}

uint8_t
CqiTable::GetCqi(std::span<const double> sinrs)
{
    const auto [worst, best] = std::ranges::minmax(sinrs);
    const uint8_t cqi = GetFlatCqi(worst);
    return best == worst || GetFlatCqi(best) == cqi ? cqi
                                                    : AskErrorModel({sinrs.begin(), sinrs.end()});
}

uint8_t
CqiTable::GetFlatCqi(double sinr)
{
    const auto above = m_known.lower_bound(sinr);
    if (above != m_known.end() &&
        (above->first == sinr ||
         (above != m_known.begin() && std::prev(above)->second == above->second)))
    {
        return above->second;
    }
    return m_known[sinr] = AskErrorModel(std::vector(m_groupBlocks, sinr));
}

uint8_t
CqiTable::AskErrorModel(std::vector<double> sinrs) const
{
    SpectrumValue group;
    group.GetValues() = std::move(sinrs);
    return m_amc->CreateCqiFeedbacks(group, m_groupBlocks).front();
}

} // namespace netsel
