// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LEAN_TERMINAL_GROUP_H
#define NETSEL_LEAN_TERMINAL_GROUP_H

#include "lean-terminal.h"

#include "ns3/lte-enb-net-device.h"
#include "ns3/spectrum-converter.h"

#include <deque>

namespace netsel
{

/// The clock and the downlink of one cell's LeanTerminals, with one event for all of them.
/// It relies on all cells starting their subframes together, as they do in ns-3.
class LeanTerminalGroup : public ns3::Object
{
  public:
    static ns3::TypeId GetTypeId();

    explicit LeanTerminalGroup(ns3::Ptr<ns3::LteEnbNetDevice> cell);
    /// Add all terminals before the simulation goes on, in the order in which they were made.
    void Add(ns3::Ptr<ns3::LteUePhy> phy);

  private:
    void DoDispose() override;
    void TakeOver(ns3::Ptr<ns3::SpectrumChannel> downlink);
    void ScheduleTick();
    void Tick();
    void Hear(ns3::Ptr<ns3::SpectrumSignalParameters> frame);
    void HearOtherCell(const ns3::SpectrumSignalParameters& frame);
    void EndControl(ns3::Ptr<ns3::LteSpectrumSignalParametersDlCtrlFrame> frame);

    LeanCell m_cell;
    ns3::Ptr<const ns3::SpectrumModel> m_band;
    std::vector<ns3::Ptr<ns3::LteUePhy>> m_waiting;
    std::deque<LeanTerminal> m_terminals;
    ns3::Time m_frameStart;
    /// From other cells' bands. Empty for one that does not overlap this cell's.
    std::map<ns3::SpectrumModelUid_t, std::optional<ns3::SpectrumConverter>> m_converters;
};

} // namespace netsel

#endif
