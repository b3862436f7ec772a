// Notes what ns-3's own trace sources say, for sensing_probes.py.
#include "ns3/config.h"
#include "ns3/lte-amc.h"
#include "ns3/lte-common.h"
#include "ns3/simulator.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-mpdu.h"
#include "ns3/wifi-phy-state.h"
#include "ns3/wifi-phy.h"

#include <sstream>

namespace witness
{
using namespace ns3;

std::ostringstream rows;

void
Note(const char* what, double value, double other = 0, Time time = Simulator::Now())
{
    rows << what << ',' << time.GetNanoSeconds() << ',' << value << ',' << other << '\n';
}

std::string
GetRows()
{
    return "what,time_ns,value,other\n" + rows.str();
}

template <typename... Arguments>
void
Connect(uint32_t node, const std::string& path, auto function)
{
    Config::ConnectWithoutContext("/NodeList/" + std::to_string(node) + "/" + path,
                                  Callback<void, Arguments...>(function));
}

void
Count(uint32_t node, const std::string& path, const char* what)
{
    Connect<Ptr<const Packet>>(node, path, [what](auto) { Note(what, 1); });
}

void
WatchBackhaul(uint32_t server)
{
    Count(server, "DeviceList/1/TxQueue/Drop", "wire-full");
}

void
WatchWifi(uint32_t cell, uint32_t user)
{
    const std::string device = "DeviceList/1/$ns3::WifiNetDevice/";
    Connect<Time, Time, WifiPhyState>(
        cell,
        device + "Phy/State/State",
        [](auto at, auto span, auto state) {
            Note(state == WifiPhyState::IDLE ? "idle" : "busy", span.GetSeconds(), 0, at);
        });
    Connect<Ptr<const Packet>, uint16_t, WifiTxVector, MpduInfo, SignalNoiseDbm, uint16_t>(
        user,
        device + "Phy/MonitorSnifferRx",
        [](auto packet, auto, auto txVector, auto mpdu, auto power, auto station) {
            WifiMacHeader header;
            if (mpdu.type != NORMAL_MPDU)
            {
                Note("heard", power.signal - power.noise, txVector.GetMode(station).GetMcsValue());
            }
            else if (packet->PeekHeader(header) && header.IsBeacon())
            {
                Note("beacon", power.signal - power.noise);
            }
        });
    Connect<Ptr<const WifiMpdu>>(cell, device + "Mac/AckedMpdu", [](auto mpdu) {
        Note("acked", mpdu->GetHeader().HasData(), mpdu->GetHeader().IsRetry());
    });
    Connect<WifiMacDropReason, Ptr<const WifiMpdu>>(
        cell,
        device + "Mac/DroppedMpdu",
        [](auto why, auto mpdu) { Note("dropped", mpdu->GetHeader().HasData(), why); });
    Count(cell, "$ns3::TrafficControlLayer/TcDrop", "stopped");
}

void
WatchLte(uint32_t cell, uint32_t user)
{
    // The schedulers' traces give a grant's size, from which its blocks follow.
    auto blocks = [amc = CreateObject<LteAmc>()](auto sizeOf, int mcs, int bytes) {
        int count = 1;
        while ((PeekPointer(amc)->*sizeOf)(mcs, count) / 8 < bytes)
        {
            ++count;
        }
        return count;
    };
    const std::string mac = "DeviceList/*/ComponentCarrierMap/*/LteEnbMac/";
    Connect<DlSchedulingCallbackInfo>(cell, mac + "DlScheduling", [blocks](auto grant) {
        Note("down",
             blocks(&LteAmc::GetDlTbSizeFromMcs, grant.mcsTb1, grant.sizeTb1),
             grant.mcsTb1);
    });
    Connect<uint32_t, uint32_t, uint16_t, uint8_t, uint16_t, uint8_t>(
        cell,
        mac + "UlScheduling",
        [blocks](auto, auto, auto, auto mcs, auto bytes, auto) {
            Note("up", blocks(&LteAmc::GetUlTbSizeFromMcs, mcs, bytes), mcs);
        });
    const std::string phy = "DeviceList/1/ComponentCarrierMapUe/*/LteUePhy/";
    Connect<uint16_t, uint16_t, double, double, uint8_t>(
        user,
        phy + "ReportCurrentCellRsrpSinr",
        [](auto, auto, auto, double sinr, auto) { Note("sinr", sinr); });
    Connect<PhyReceptionStatParameters>(user, phy + "DlSpectrumPhy/DlPhyReception", [](auto block) {
        Note("block", block.m_correctness, block.m_rv);
    });
}

void
WatchRlc(uint32_t cell)
{
    Count(cell, "DeviceList/*/LteEnbRrc/UeMap/*/DataRadioBearerMap/*/LteRlc/TxDrop", "rlc-drop");
}

} // namespace witness
