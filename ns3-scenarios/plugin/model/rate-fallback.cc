// SPDX-License-Identifier: GPL-2.0-only
// ns-3's adaptive rate managers, each with the last stage of a real driver's retry chain.
// They are used by name, with netsel:: in place of ns3::.

#include "ns3/he-phy.h"
#include "ns3/ideal-wifi-manager.h"
#include "ns3/log.h"
#include "ns3/minstrel-wifi-manager.h"
#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"
#include "ns3/uinteger.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-psdu.h"
#include "ns3/wifi-types.h"

#include <unordered_map>
#include <utility>

// These two keep private the virtual methods that a subclass has to extend.
// CMakeLists.txt compiles this file alone, so that no other sees them changed.
#define private protected
#include "ns3/minstrel-ht-wifi-manager.h"
#include "ns3/thompson-sampling-wifi-manager.h"
#undef private

using namespace ns3;

namespace netsel
{

NS_LOG_COMPONENT_DEFINE("NetselRateFallback");

/// Sends at the most robust rate after several failures in a row, until a frame gets through.
/// Left alone, `Manager` repeats a frame at rates that suited the link when it was last used.
template <class Manager>
class RateFallback : public Manager
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid =
            TypeId("netsel::" + Manager::GetTypeId().GetName().substr(5))
                .SetParent<Manager>()
                .SetGroupName("Netsel")
                .template AddConstructor<RateFallback>()
                .AddAttribute("FailuresInUse",
                              "The failures in a row after which a link in use falls back. Most "
                              "are collisions, which a lower rate only makes longer.",
                              UintegerValue(6),
                              MakeUintegerAccessor(&RateFallback::m_failuresInUse),
                              MakeUintegerChecker<uint32_t>(1))
                .AddAttribute("FailuresAfterRest",
                              "The failures in a row after which a rested link falls back.",
                              UintegerValue(2),
                              MakeUintegerAccessor(&RateFallback::m_failuresAfterRest),
                              MakeUintegerChecker<uint32_t>(1))
                .AddAttribute("RestTime",
                              "A link has rested after a pause longer than this.",
                              TimeValue(MilliSeconds(250)),
                              MakeTimeAccessor(&RateFallback::m_restTime),
                              MakeTimeChecker(Time(0)));
        return tid;
    }

  private:
    /// Whether an acknowledgement at any rate tells `Manager` which rate is right.
    static constexpr bool MEASURES_SNR = std::is_same_v<Manager, IdealWifiManager>;

    struct History
    {
        uint32_t failures{0};
        bool rested{false}; ///< Nothing has got through since a pause.
        bool fallenBack{false};
        Time lastAttempt;
    };

    WifiTxVector DoGetDataTxVector(WifiRemoteStation* station, MHz_u allowedWidth) override
    {
        WifiTxVector txVector = Manager::DoGetDataTxVector(station, allowedWidth);
        if (m_histories[station].fallenBack && txVector.GetModulationClass() == WIFI_MOD_CLASS_HE)
        {
            txVector.SetMode(HePhy::GetHeMcs0());
            txVector.SetNss(1);
        }
        return txVector;
    }

    void DoReportDataFailed(WifiRemoteStation* station) override
    {
        History& history = m_histories[station];
        const Time pause = Simulator::Now() - std::exchange(history.lastAttempt, Simulator::Now());
        history.rested |= pause > m_restTime;
        const uint32_t tolerated = history.rested ? m_failuresAfterRest : m_failuresInUse;
        history.fallenBack = ++history.failures >= tolerated;
        NS_LOG_INFO("failure " << history.failures << " in a row to " << station->m_state->m_address
                               << (history.fallenBack ? ", so falling back to MCS 0" : ""));
        Manager::DoReportDataFailed(station);
    }

    void DoReportDataOk(WifiRemoteStation* station,
                        double ackSnr,
                        WifiMode ackMode,
                        double dataSnr,
                        MHz_u width,
                        uint8_t nss) override
    {
        if (NoteSuccess(station))
        {
            Manager::DoReportDataOk(station, ackSnr, ackMode, dataSnr, width, nss);
        }
    }

    void DoReportAmpduTxStatus(WifiRemoteStation* station,
                               uint16_t arrived,
                               uint16_t lost,
                               double ackSnr,
                               double dataSnr,
                               MHz_u width,
                               uint8_t nss) override
    {
        // A block ack that lists no arrival still shows that the peer is there. After a rest, a
        // manager that cannot measure it would only go back to its stale rate.
        const bool answered = dataSnr > 0 && (MEASURES_SNR || !m_histories[station].rested);
        const bool success = arrived > 0 || answered;
        if (!success || NoteSuccess(station))
        {
            Manager::DoReportAmpduTxStatus(station, arrived, lost, ackSnr, dataSnr, width, nss);
        }
    }

    /// The standard's rule. Minstrel's own gives up after as few as two attempts.
    std::list<Ptr<WifiMpdu>> DoGetMpdusToDropOnTxFailure(WifiRemoteStation*,
                                                         Ptr<WifiPsdu> psdu) override
    {
        std::list<Ptr<WifiMpdu>> spent(psdu->begin(), psdu->end());
        const uint32_t limit = this->GetMac()->GetFrameRetryLimit();
        spent.remove_if([limit](auto mpdu) { return mpdu->GetRetryCount() < limit; });
        return spent;
    }

    /// Returns false if the success says nothing for the rate that `Manager` chose.
    bool NoteSuccess(WifiRemoteStation* station)
    {
        const auto before = std::exchange(m_histories[station], {.lastAttempt = Simulator::Now()});
        if (before.fallenBack && !MEASURES_SNR)
        {
            Manager::DoReportFinalDataFailed(station);
            return false;
        }
        return true;
    }

    uint32_t m_failuresInUse;
    uint32_t m_failuresAfterRest;
    Time m_restTime;
    std::unordered_map<const WifiRemoteStation*, History> m_histories;
};

using IdealWithFallback = RateFallback<IdealWifiManager>;
using MinstrelWithFallback = RateFallback<MinstrelHtWifiManager>;
using ThompsonWithFallback = RateFallback<ThompsonSamplingWifiManager>;
NS_OBJECT_ENSURE_REGISTERED(IdealWithFallback);
NS_OBJECT_ENSURE_REGISTERED(MinstrelWithFallback);
NS_OBJECT_ENSURE_REGISTERED(ThompsonWithFallback);

} // namespace netsel
