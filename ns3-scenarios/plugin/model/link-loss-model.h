// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LINK_LOSS_MODEL_H
#define NETSEL_LINK_LOSS_MODEL_H

#include "ns3/log.h"
#include "ns3/nstime.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/spectrum-transmit-filter.h"

#include <array>
#include <map>

namespace netsel
{

/// Flat Rician fading as a sum of sinusoids. It is a function of time alone, so traffic
/// cannot change it.
class Fading
{
  public:
    Fading() = default;
    Fading(double ricianK, double dopplerHz, int64_t stream);
    double GetGainDb(double timeS) const;

  private:
    static constexpr size_t RAYS = 12;
    double m_directAmplitude{1};
    double m_rayAmplitude{0};
    double m_blockS{0};
    mutable double m_blockStartS{-1};
    mutable double m_blockGainDb{0};
    std::array<double, RAYS> m_radiansPerS{};
    std::array<double, RAYS> m_phases{};
};

/// Loss between a cell and a terminal: the scenario's mean loss over time, plus fading.
/// Pairs without a table, such as two terminals, get log-distance loss.
class LinkLossModel : public ns3::PropagationLossModel
{
  public:
    using Radio = const ns3::MobilityModel*;

    static ns3::TypeId GetTypeId();

    void SetLink(Radio cell,
                 Radio terminal,
                 std::vector<double> lossDb,
                 double stepS,
                 Fading downlink,
                 Fading uplink);
    /// A silent radio neither sends nor hears. Calls nest, as outages may overlap.
    void SetSilent(Radio radio, bool silent);
    bool IsSilent(Radio radio) const;

  private:
    struct Link
    {
        Radio cell;
        std::vector<double> lossDb;
        double stepS;
        Fading downlink;
        Fading uplink;
    };

    double DoCalcRxPower(double txPowerDbm,
                         ns3::Ptr<ns3::MobilityModel> a,
                         ns3::Ptr<ns3::MobilityModel> b) const override;
    int64_t DoAssignStreams(int64_t stream) override;

    static ns3::LogComponent g_log;
    double m_exponent;
    double m_lossAt1mDb;
    ns3::Time m_attachEnd;
    std::map<std::pair<Radio, Radio>, Link> m_links;
    std::map<Radio, int> m_silences;
};

/// Spares a spectrum channel the work of delivering signals to or from silent radios.
class SilenceFilter : public ns3::SpectrumTransmitFilter
{
  public:
    explicit SilenceFilter(ns3::Ptr<const LinkLossModel> model);

  private:
    bool DoFilter(ns3::Ptr<const ns3::SpectrumSignalParameters> signal,
                  ns3::Ptr<const ns3::SpectrumPhy> receiver) override;
    int64_t DoAssignStreams(int64_t stream) override;

    ns3::Ptr<const LinkLossModel> m_model;
};

} // namespace netsel

#endif
