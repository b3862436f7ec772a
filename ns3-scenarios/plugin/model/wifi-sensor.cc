// SPDX-License-Identifier: GPL-2.0-only
#include "wifi-sensor.h"

#include "wifi-internals.h"

#include "ns3/sta-wifi-mac.h"
#include "ns3/wifi-mac-queue.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-psdu.h"

using namespace ns3;

namespace netsel
{
namespace
{

/// Call `note` with each PSDU of a frame that the radio has decoded at least in part, and with its
/// SINR, which ns-3 gives for no other frame.
void
WatchReceptions(WifiPhy& receiver, auto note)
{
    using Results = std::vector<bool>;
    const Callback<void, Ptr<const WifiPpdu>, RxSignalInfo, const WifiTxVector&, const Results&>
        noteFrame = [note](const auto& ppdu, auto signal, const auto&, const Results& decoded) {
            if (std::ranges::find(decoded, true) != decoded.end())
            {
                for (const auto& [station, psdu] : inside::Psdus(*ConstCast<WifiPpdu>(ppdu)))
                {
                    note(*psdu, signal.snr);
                }
            }
        };
    receiver.GetState()->TraceConnectWithoutContext("RxOutcome", noteFrame);
}

} // namespace

WifiSensor::WifiSensor(Ptr<NetDevice> station)
    : m_station(*DynamicCast<StaWifiMac>(DynamicCast<WifiNetDevice>(station)->GetMac()))
{
    WatchReceptions(*m_station.GetWifiPhy(), [this](const WifiPsdu& psdu, double sinr) {
        const WifiMacHeader& header = (*psdu.begin())->GetHeader();
        if (header.IsBeacon() && m_station.IsAssociated() &&
            header.GetAddr3() == m_station.GetBssid(SINGLE_LINK_OP_ID))
        {
            NoteReferenceSinr(sinr);
        }
    });
}

void
WifiSensor::AddCell(const AirtimeMeter* cell)
{
    m_cells.push_back(cell);
}

int
WifiSensor::GetCell() const
{
    for (size_t cell = 0; m_station.IsAssociated() && cell < m_cells.size(); ++cell)
    {
        if (m_cells[cell]->accessPoint.GetMac()->GetAddress() ==
            m_station.GetBssid(SINGLE_LINK_OP_ID))
        {
            return cell;
        }
    }
    return -1;
}

double
WifiSensor::DoGetLoad(size_t cell, bool /* uplink */, int64_t fromNs, int64_t untilNs) const
{
    return m_cells[cell]->GetBusyShare(*m_station.GetDevice()->GetNode(), fromNs, untilNs);
}

void
WifiSensor::StartTallies()
{
    for (const AirtimeMeter* cell : m_cells)
    {
        Tally(*cell->accessPoint.GetPhy(), *m_station.GetWifiPhy(), false);
        Tally(*m_station.GetWifiPhy(), *cell->accessPoint.GetPhy(), true);
    }
}

void
WifiSensor::Tally(WifiPhy& sender, WifiPhy& receiver, bool uplink)
{
    auto isOwnData = [from = sender.GetDevice()->GetMac()->GetAddress(),
                      to = receiver.GetDevice()->GetMac()->GetAddress()](const auto& mpdu) {
        const WifiMacHeader& header = mpdu->GetHeader();
        return header.HasData() && header.GetAddr1() == to && header.GetAddr2() == from;
    };
    LinkTally& tally = m_tallies[uplink];
    const Callback<void, WifiConstPsduMap, WifiTxVector, double> noteSent =
        [isOwnData, &tally](const WifiConstPsduMap& psdus, const WifiTxVector& txVector, double) {
            for (const auto& [station, psdu] : psdus)
            {
                const WifiMode mode = txVector.GetMode(station);
                // The rates older than 802.11n have no MCS.
                const bool hasMcs = mode.GetModulationClass() >= WIFI_MOD_CLASS_HT;
                for (const auto& mpdu : *psdu)
                {
                    if (isOwnData(mpdu))
                    {
                        tally.NoteTransmission(hasMcs ? mode.GetMcsValue() : 0,
                                               mpdu->GetHeader().IsRetry());
                    }
                }
            }
        };
    sender.TraceConnectWithoutContext("PhyTxPsduBegin", noteSent);
    WatchReceptions(receiver, [isOwnData, &tally](const WifiPsdu& psdu, double sinr) {
        if (std::any_of(psdu.begin(), psdu.end(), isOwnData))
        {
            tally.sinr.Add(sinr);
        }
    });
}

uint32_t
WifiSensor::GetQueuedBytes(bool uplink) const
{
    uint32_t bytes = 0;
    for (const AirtimeMeter* cell : m_cells)
    {
        const WifiMac& accessPoint = *cell->accessPoint.GetMac();
        const WifiMac& sender = uplink ? m_station : accessPoint;
        const WifiMac& receiver = uplink ? accessPoint : m_station;
        bytes += sender.GetTxopQueue(AC_BE)->GetNBytes(
            {WIFI_QOSDATA_QUEUE, WIFI_UNICAST, receiver.GetAddress(), 0});
    }
    return bytes;
}

} // namespace netsel
