// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_WIFI_AIR_H
#define NETSEL_WIFI_AIR_H

#include "wifi-frame.h"

#include <list>

namespace netsel
{

/// One frame as it reaches one radio.
struct WifiSignal
{
    enum Use
    {
        DEFER,           ///< Only channel access is told of it.
        OVERHEAR,        ///< The MAC reads its header.
        RECEIVE,         ///< It is for this radio.
        RECEIVE_IN_FULL, ///< The same, and a user sends or receives it.
    };

    enum Stage
    {
        ON_ITS_WAY,
        BEING_DETECTED,
        BEING_DECODED,
        UNREADABLE, ///< The radio stays locked on it to its end.
        NOISE,
    };

    ns3::Ptr<const WifiFrame> frame;
    ns3::Time start;
    ns3::Time end;
    ns3::Watt_u power;
    Use use;

    Stage stage{ON_ITS_WAY};
    ns3::Time nextStep{start};
    size_t part{0}; ///< The one that is being decoded.
    bool knownToPhy{false};
};

/// The signals at one radio, and what ns-3's error model makes of their overlaps.
class WifiAir
{
  public:
    explicit WifiAir(ns3::InterferenceHelper& model);

    /// Just before `time`.
    double GetSinr(const WifiSignal& own, ns3::Time time, ns3::MHz_u width, uint8_t nss) const;
    double GetSuccessRate(const WifiSignal& own, const WifiFrame::Part& part);
    /// When the signals that have arrived by `time` fall below `threshold` together.
    ns3::Time FindQuiet(ns3::Time time, ns3::Watt_u threshold) const;

    std::list<WifiSignal> signals;

  private:
    double GetPayloadSuccessRate(const WifiFrame& frame, double sinr, ns3::Time length);

    ns3::InterferenceHelper& m_model;
    // Most MPDUs of an aggregate are alike.
    std::tuple<ns3::WifiMode, ns3::MHz_u, uint8_t, double, ns3::Time> m_lastChunk;
    double m_lastSuccessRate{0};
};

} // namespace netsel

#endif
