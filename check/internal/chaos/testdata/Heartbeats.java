import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;

/** Each of three processes tells the others its id every second, and names the highest that it has heard within three. */
public class Heartbeats {
  public static void main(String[] args) throws Exception {
    int me = Integer.parseInt(args[0]);
    AtomicLongArray heard = new AtomicLongArray(4);
    DatagramSocket socket = new DatagramSocket(9000 + me);
    Executors.newSingleThreadExecutor().submit(() -> {
      while (true) {
        int leader = me;
        for (int id = 1; id <= 3; id++) {
          socket.send(new DatagramPacket(new byte[] {(byte) me}, 1, InetAddress.getLoopbackAddress(), 9000 + id));
          if (id > leader && System.currentTimeMillis() - heard.get(id) < 3000) {
            leader = id;
          }
        }
        System.out.println("leader " + leader);
        TimeUnit.SECONDS.sleep(1);
      }
    });
    while (true) {
      DatagramPacket packet = new DatagramPacket(new byte[1], 1);
      socket.receive(packet);
      heard.set(packet.getData()[0], System.currentTimeMillis());
    }
  }
}
