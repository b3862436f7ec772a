// SPDX-License-Identifier: GPL-2.0-only
#include "loss-watchers.h"

#include "lte-bearer.h"
#include "packet-trace.h"

#include "ns3/config.h"
#include "ns3/lte-enb-phy.h"
#include "ns3/lte-pdcp.h"
#include "ns3/lte-radio-bearer-tag.h"
#include "ns3/lte-rlc-tag.h"
#include "ns3/lte-rlc-um.h"
#include "ns3/lte-ue-phy.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/node.h"
#include "ns3/queue-item.h"
#include "ns3/simulator.h"
#include "ns3/uinteger.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-phy.h"
#include "ns3/wifi-psdu.h"

using namespace ns3;

namespace netsel
{
namespace
{

using PacketCallback = Callback<void, Ptr<const Packet>>;

// HARQ repeats a block after 7 or 8 ms, and gives up on an answer after 11.
constexpr int64_t LONGEST_HARQ_PAUSE_MS = 20;

void
NoteDrop(PacketTrace* trace, const char* place, Ptr<const Packet> packet)
{
    for (auto* fate : trace->FindFates(*packet))
    {
        fate->droppedAt = place;
    }
}

void
WatchDrops(PacketTrace* trace, Ptr<Object> source, const std::string& name, const char* place)
{
    const bool exists =
        source->TraceConnectWithoutContext(name, MakeBoundCallback(&NoteDrop, trace, place));
    NS_ABORT_MSG_UNLESS(exists, "ns-3 has no trace source " << name);
}

const char*
NameFullQueue(bool atTerminal)
{
    return atTerminal ? "terminal-queue-full" : "cell-queue-full";
}

void
WatchRlcBuffer(PacketTrace* trace, Ptr<LteRlc> sender, bool uplink)
{
    const PacketCallback note = [=, rlc = PeekPointer(sender)](Ptr<const Packet> packet) {
        // Unacknowledged mode also reports packets that join an old queue, and then keeps them.
        UintegerValue roomBytes;
        rlc->GetAttribute("MaxTxBufferSize", roomBytes);
        if (GetWaitingBytes(*rlc) + packet->GetSize() > roomBytes.Get())
        {
            NoteDrop(trace, NameFullQueue(uplink), packet);
        }
    };
    sender->TraceConnectWithoutContext("TxDrop", note);
}

/// Stands between PDCP and RLC, which may cut a piece off a packet that holds only headers.
class HeaderTagger : public Object, public LteRlcSapProvider
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid =
            TypeId("netsel::HeaderTagger").SetParent<Object>().SetGroupName("Netsel");
        return tid;
    }

    explicit HeaderTagger(LteRlcSapProvider* rlc)
        : m_rlc(rlc)
    {
    }

    void TransmitPdcpPdu(TransmitPdcpPduParameters params) override
    {
        PacketTrace::TagHeaders(*params.pdcpPdu);
        m_rlc->TransmitPdcpPdu(params);
    }

  private:
    LteRlcSapProvider* m_rlc;
};

/// Nothing reports a PDU that HARQ gives up on, so each is missing until it has been received.
void
WatchPdus(PacketTrace* trace,
          Ptr<LteUeRrc> terminal,
          Ptr<LteSpectrumPhy> sender,
          Ptr<LteSpectrumPhy> receiver)
{
    auto note = [trace, rrc = PeekPointer(terminal)](const Packet& pdu, bool received) {
        LteRadioBearerTag bearer;
        RlcTag made;
        if (!pdu.PeekPacketTag(bearer) || bearer.GetRnti() != rrc->GetRnti() ||
            !pdu.FindFirstMatchingByteTag(made))
        {
            return;
        }
        const int64_t piece = made.GetSenderTimestamp().GetTimeStep() + bearer.GetLayer();
        for (auto* fate : trace->FindFates(pdu))
        {
            if (received)
            {
                fate->missingPieces.erase(piece);
            }
            else
            {
                fate->missingPieces[piece] = Simulator::Now() + MilliSeconds(LONGEST_HARQ_PAUSE_MS);
            }
        }
    };
    const Callback<void, Ptr<const PacketBurst>> noteSent = [note](Ptr<const PacketBurst> burst) {
        for (const auto& pdu : burst ? burst->GetPackets() : std::list<Ptr<Packet>>())
        {
            note(*pdu, false);
        }
    };
    const PacketCallback noteReceived = [note](Ptr<const Packet> pdu) { note(*pdu, true); };
    sender->TraceConnectWithoutContext("TxStart", noteSent);
    receiver->TraceConnectWithoutContext("RxEndOk", noteReceived);
}

} // namespace

void
WatchBackhaulLosses(PacketTrace* trace, Ptr<NetDevice> device)
{
    WatchDrops(trace, device, "MacTxDrop", "backhaul-queue-full");
    WatchDrops(trace, device, "PhyRxDrop", "backhaul-loss");
}

void
WatchCoreLosses(PacketTrace* trace)
{
    const Callback<void, Ptr<const QueueDiscItem>> note = [trace](Ptr<const QueueDiscItem> item) {
        NoteDrop(trace, "core-queue", item->GetPacket());
    };
    Config::ConnectWithoutContextFailSafe(
        "/NodeList/*/$ns3::TrafficControlLayer/RootQueueDiscList/*/Drop",
        note);
}

void
WatchWifiLosses(PacketTrace* trace, Ptr<NetDevice> device)
{
    const auto mac = DynamicCast<WifiNetDevice>(device)->GetMac();
    const bool isStation = mac->GetTypeOfStation() == STA;
    // IP hands a full queue nothing. Of a node's devices, only Wi-Fi ones can stop it so.
    const auto aboveMac =
        device->GetNode()->GetObject<Object>(TypeId::LookupByName("ns3::TrafficControlLayer"));
    WatchDrops(trace, aboveMac, "TcDrop", NameFullQueue(isStation));
    WatchDrops(trace, mac, "MacTxDrop", "not-associated");
    WatchDrops(trace, mac, "MacRxDrop", "not-associated");

    const Callback<void, WifiConstPsduMap, WifiTxVector, double> noteSent =
        [trace](const WifiConstPsduMap& psdus, const WifiTxVector&, double) {
            for (const auto& [station, psdu] : psdus)
            {
                for (const auto& mpdu : *psdu)
                {
                    for (auto* fate : trace->FindFates(*mpdu->GetPacket()))
                    {
                        fate->wasOnAir = true;
                    }
                }
            }
        };
    mac->GetWifiPhy()->TraceConnectWithoutContext("PhyTxPsduBegin", noteSent);

    const Callback<void, WifiMacDropReason, Ptr<const WifiMpdu>> noteDropped =
        [trace, isStation](WifiMacDropReason reason, Ptr<const WifiMpdu> mpdu) {
            for (auto* fate : trace->FindFates(*mpdu->GetPacket()))
            {
                if (fate->wasOnAir || reason == WIFI_MAC_DROP_REACHED_RETRY_LIMIT)
                {
                    fate->droppedAt = "air";
                }
                else if (reason == WIFI_MAC_DROP_FAILED_ENQUEUE)
                {
                    fate->droppedAt = NameFullQueue(isStation);
                }
                else
                {
                    fate->droppedAt = isStation ? "terminal-queue-expired" : "cell-queue-expired";
                }
            }
        };
    mac->TraceConnectWithoutContext("DroppedMpdu", noteDropped);
}

void
WatchLteLosses(PacketTrace* trace, Ptr<NetDevice> cellDevice, Ptr<NetDevice> terminalDevice)
{
    const auto& cell = *DynamicCast<LteEnbNetDevice>(cellDevice);
    const auto& terminal = *DynamicCast<LteUeNetDevice>(terminalDevice);
    const auto down = GetCellBearer(cell, terminal);
    const auto up = GetTerminalBearer(terminal);
    WatchRlcBuffer(trace, down->m_rlc, false);
    WatchRlcBuffer(trace, up->m_rlc, true);
    // Acknowledged mode never gives up.
    if (DynamicCast<LteRlcUm>(up->m_rlc))
    {
        for (const auto& bearer : {down, up})
        {
            auto tagger = CreateObject<HeaderTagger>(bearer->m_rlc->GetLteRlcSapProvider());
            bearer->m_pdcp->SetLteRlcSapProvider(PeekPointer(tagger));
            bearer->m_pdcp->AggregateObject(tagger); // Which keeps it alive.
        }
        const auto there = cell.GetPhy();
        const auto here = terminal.GetPhy();
        WatchPdus(trace, terminal.GetRrc(), there->GetDlSpectrumPhy(), here->GetDlSpectrumPhy());
        WatchPdus(trace, terminal.GetRrc(), here->GetUlSpectrumPhy(), there->GetUlSpectrumPhy());
    }
}

} // namespace netsel
