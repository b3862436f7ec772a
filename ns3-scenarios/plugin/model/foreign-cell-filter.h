// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FOREIGN_CELL_FILTER_H
#define NETSEL_FOREIGN_CELL_FILTER_H

#include "ns3/nstime.h"
#include "ns3/spectrum-transmit-filter.h"

#include <map>

namespace netsel
{

/// Keeps two kinds of signal from reaching the radios of other LTE cells.
///
/// While terminals attach every link is good, so a stronger cell would drown all the others.
/// Later, a terminal's sounding signal disturbs other cells only while it also sends data. ns-3
/// picks the uplink rate by the SINR of that signal, and gives terminals of different cells the
/// same slots, so an idle one or the user's own second radio would otherwise jam the uplink.
class ForeignCellFilter : public ns3::SpectrumTransmitFilter
{
  public:
    explicit ForeignCellFilter(ns3::Time attachEnd);

  private:
    bool DoFilter(ns3::Ptr<const ns3::SpectrumSignalParameters> signal,
                  ns3::Ptr<const ns3::SpectrumPhy> receiver) override;
    int64_t DoAssignStreams(int64_t stream) override;

    ns3::Time m_attachEnd;
    std::map<const ns3::SpectrumPhy*, ns3::Time> m_busyUntil;
};

} // namespace netsel

#endif
