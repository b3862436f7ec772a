// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_CQI_TABLE_H
#define NETSEL_CQI_TABLE_H

#include "ns3/lte-amc.h"

#include <map>
#include <span>

namespace netsel
{

/// The CQI that ns-3 gives a group of resource blocks, mostly without running its error model.
///
/// CQI never falls as the SINR of a block rises. So all that lies between two SINRs with the same
/// CQI has that CQI too, and what the table has seen before changes no answer.
class CqiTable
{
  public:
    explicit CqiTable(size_t groupBlocks);
    uint8_t GetCqi(std::span<const double> sinrs);

  private:
    uint8_t GetFlatCqi(double sinr);
    uint8_t AskErrorModel(std::vector<double> sinrs) const;

    size_t m_groupBlocks;
    ns3::Ptr<ns3::LteAmc> m_amc;
    std::map<double, uint8_t> m_known; ///< By the SINR of every block.
};

} // namespace netsel

#endif
