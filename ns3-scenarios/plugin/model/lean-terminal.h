// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LEAN_TERMINAL_H
#define NETSEL_LEAN_TERMINAL_H

#include "cqi-table.h"
#include "link-loss-model.h"

#include "ns3/lte-control-messages.h"
#include "ns3/lte-spectrum-signal-parameters.h"
#include "ns3/lte-ue-phy.h"
#include "ns3/mobility-model.h"

#include <optional>

namespace netsel
{

/// What the lean terminals of one cell share.
struct LeanCell
{
    uint16_t id;
    ns3::Ptr<ns3::LteSpectrumPhy> receiver;
    ns3::Ptr<ns3::MobilityModel> place;
    ns3::Ptr<LinkLossModel> air;
    CqiTable widebandCqis;
    CqiTable subbandCqis;
};

/// Runs the PHY of a connected LTE terminal that never moves, and works out only what is read.
///
/// ns-3 computes the SINR of every block of every frame at every terminal. This keeps one gain for
/// each frame, and turns them into SINRs for a CQI report or for a frame that is addressed to the
/// terminal. ns-3's error models get their usual random draws, so the results are ns-3's own.
/// The terminal takes no measurements for a handover.
class LeanTerminal
{
  public:
    using Messages = std::list<ns3::Ptr<ns3::LteControlMessage>>;

    /// Takes the terminal off the downlink channel, and stops its clock after one more tick.
    LeanTerminal(ns3::Ptr<ns3::LteUePhy> phy, LeanCell& cell);

    uint16_t GetRnti() const;
    /// Send what is due in this subframe, and let the MAC run.
    void Tick(int64_t nowMs);

    /// Call before the first of the frames that start together.
    void ForgetFrames();
    void HearOtherCell(const ns3::Ptr<ns3::MobilityModel>& sender,
                       const ns3::Ptr<const ns3::SpectrumValue>& psd);
    void HearControl(const ns3::LteSpectrumSignalParametersDlCtrlFrame& frame);
    void HearData(const ns3::LteSpectrumSignalParametersDataFrame& frame);
    /// `messages` are those for this terminal, and `sentDbm` is the power of the whole frame.
    void EndControl(Messages messages, double sentDbm);

  private:
    struct Arrival
    {
        ns3::Ptr<const ns3::SpectrumValue> sentPsd;
        double gainDb;
    };

    void SendData(ns3::Ptr<ns3::PacketBurst> burst,
                  const Messages& messages,
                  const std::vector<int>& blocks);
    void SendMessages(Messages messages);
    void EndData(ns3::Ptr<ns3::PacketBurst> burst);
    double GetControlErrorRate() const;
    void ReportCqi();
    bool IsCutOff(const ns3::Ptr<ns3::MobilityModel>& other) const;
    double GetGainDb(const ns3::Ptr<ns3::MobilityModel>& sender) const;
    ns3::SpectrumValue GetSinr(const std::vector<Arrival>& interferers) const;

    LeanCell& m_cell;
    ns3::Ptr<ns3::LteUePhy> m_phy;
    ns3::Ptr<ns3::LteSpectrumPhy> m_receiver;
    ns3::Ptr<ns3::LteUePowerControl> m_powerControl;
    ns3::Ptr<ns3::MobilityModel> m_place;
    std::optional<Arrival> m_wanted;
    std::vector<Arrival> m_interferers;
    bool m_heardData{false};
    std::vector<Arrival> m_dataInterferers; ///< Of its cell's data since the last control frame.
};

} // namespace netsel

#endif
