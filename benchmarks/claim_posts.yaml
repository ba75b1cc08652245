# Model-written posts that repeat a checked claim, true or not, by the claim's row in its file, counted from 0.
captions:
  5pils.csv:
    979: This is what Tipu Sultan really looked like. The original is kept in a museum in London
    1336: Finally! Eritrean soldiers are pulling out of Tigray
    881: "Students in Karnataka turn up in saffron shawls to answer the hijab #HijabRow"
    258: Only in Hyderabad 😂 look at the address this guy put on his Flipkart parcel
    140: She was jailed for the NRC protests, and has to breastfeed her child through the bars in Varanasi
    1271: Retirement suits him. Uhuru relaxing in the village
    1220: Terrible bus crash in Balbele this morning, pray for the families
    1595: A voter in Zimbabwe casting his ballot in today's election
    1281: Mekelle is now under ENDF control
    608: Covid's second wave is raging and our health minister Harsh Vardhan is out protesting about Bengal
    1379: Tinubu meets Biden at the White House. Nigeria is back!
    955: No beds! Newborns lying on plastic chairs in a South Sudan hospital
    1639: Not an airport. This is the new railway station in Ayodhya
    951: Where Speaker Oulanyah will be laid to rest. Look at this grave
    1473: A rare cobra with the glowing Nagamani on its head. Share for good luck
    1662: "Heroes! The rescuers pose after getting all the workers out of the tunnel #Uttarakhand"
    678: Aung San Suu Kyi behind bars. Heartbreaking picture from Myanmar
    584: This is India today. Covid patients sit in the street with their oxygen cylinders
    597: Pakistan has sent a fleet of ambulances to help India
    571: Look at the crowd at the Kumbh Mela, in the middle of a pandemic
    742: Even Biden wishes us a happy Gifaataa, with a T-shirt
    1307: Chobi in West Shewa was hit from the air today
    1659: Believe it or not this is Bomet, now the largest town in the Rift Valley
    91: Hyderabad after last night's rain
    427: This boy from Kashmir looks exactly like Shah Rukh Khan
    1287: The new interchange at Makutano, Meru. On to Nanyuki!
    1040: Sudan's army has crossed into Metema
    807: A Phantom comic warned of the China virus in 1957!
    1098: The drought is killing our people in Borena and Guji
    1403: CM Yogi spotted watching Pathaan
    202: With the humans locked down, peacocks and boars have taken back the road from Ooty to Coimbatore
    75: "BREAKING: President Masisi's helicopter has crashed in Botswana"
    1673: The last tree standing in the Rocinha favela
    1601: Huge crowd at Lal Chowk to watch Babar Azam bat
    107: From sweeping floors to leading India. A young Modi with his broom
    108: Meet Moinuddin, 47, a JNU student since 1989, on your taxes
    786: A bomb has gone off on a bus in Uganda
    1313: Avoid the Seventh Day roundabout, total gridlock tonight
other_language:
  checkthat2020/verified_claims.docs.tsv:
    303: Eric Trump publicó una foto de su papeleta y luego la borró, porque es ilegal
    778: Assange affirme que Bernie Sanders a été menacé pour qu'il abandonne la course à la présidence
    318: Parkland-Überlebende Emma González zerreißt vor laufender Kamera die US-Verfassung
    205: Incrível! Um homem achou por acaso cavernas secretas dos Templários na Inglaterra
    35: Un'azienda sta creando crocchette di pollo in laboratorio a partire dalle piume
    223: 逃离多里安飓风的巴哈马人因为没有美国签证，被赶下了渡轮
    430: Трамп пожертвовал всю свою годовую зарплату на восстановление военных кладбищ
    29: Matan a pedradas a un agente de la patrulla fronteriza cerca de México
    508: Nordstrom vend un caillou dans une pochette en cuir pour 85 dollars, sérieusement
    340: 美国前总统卡特宣布，他的肝癌已经扩散到身体其他部位
    725: Trumps Golfausflüge haben die Steuerzahler so viel gekostet wie 278 Jahre Präsidentengehalt
    249: La boda de Chelsea Clinton se pagó con dinero de la Fundación Clinton
    67: A pista do aeroporto na Flórida ficou debaixo d'água com o furacão Michael
    46: Мужчина впал в кому, узнав, что дом, который он снимал десять лет, принадлежит его жене
    120: La reine Elizabeth est arrivée au mariage royal en voiture avec le beagle de Meghan
    707: In Iowa verschwinden diesen Sommer erschreckend viele Kinder
    467: Macy's smette di finanziare Planned Parenthood dopo le pressioni degli antiabortisti
    123: هجوم إرهابي فاشل في الجزائر بطائرة وشاحنة وقود
    74: 这座山看起来就像一头被冻住的大象
    76: Rare photo de James Earl Jones en costume de Dark Vador avec Mark Hamill
    266: DIRECTV devuelve el dinero del paquete de la NFL por las protestas durante el himno
    516: Trump schreef meerdere keren op Twitter dat Obama Iran zou aanvallen
    523: Pendeta David Platt mendoakan Trump yang tiba-tiba datang ke gerejanya
    671: Kongre, Roosevelt yeniden seçilmesin diye 22. anayasa değişikliğini kabul etti
  5pils.csv:
    979: लंदन के संग्रहालय में रखी टीपू सुल्तान की असली तस्वीर
    107: प्रधानमंत्री बनने से पहले झाड़ू लगाते नरेंद्र मोदी
    1379: Le candidat nigérian Tinubu reçu par Joe Biden à la Maison-Blanche
    1673: Só sobrou uma árvore na Rocinha
    678: 昂山素季在狱中的照片
    597: Pakistán envía ambulancias para ayudar a la India
    955: أطفال حديثو الولادة على كراسي بلاستيكية في مستشفى بجنوب السودان
    807: Ein Phantom-Comic hat das Coronavirus schon 1957 vorhergesagt
    75: L'hélicoptère du président du Botswana s'est écrasé
    1639: अयोध्या का नया रेलवे स्टेशन देखिए
  factck_br.csv:
    156: A firefighter who saved four people at Brumadinho has died
    358: Pabllo Vittar is getting over a million to sing Brazil's anthem at the World Cup
    35: The governor of Maranhão has replaced the national flag with the communist party's
    8: Oil found in Mato Grosso, enough for 80 years. Fuel prices are about to drop
    65: Bolsonaro signs a decree that bans drugs in universities
    347: Federal police discover an island that belongs to Lula's family
    324: A new Ibope poll puts Haddad first, with 34%
    332: Marina Silva invading farms in 1986. Do you want her for president?
    106: Police found mountains of euros in Cristina Kirchner's house, just before it was all burnt
    127: "Obama: it is thanks to soldiers, not priests, that we can have the religion we want"
    320: Le candidat victime d'une tentative de meurtre entre à pied à l'hôpital
    80: Bolsonaro donó 200 millones a Guaidó en Venezuela
# The claim at length and in other words, as a post that spreads it would have it.
retold:
  checkthat2020/verified_claims.docs.tsv:
    7521: "Tip from a friend who works at the plant: leave some popcorn kernels out, and if they pop there is radiation. Costs nothing. Pass it on"
    3739: "Mums, please throw out your Orajel. My cousin's little girl went blue and stopped breathing minutes after they put it on her gums"
    8620: "Third cat this month at our vet with kidney failure, and all of them ate Temptations. Stop buying these treats!"
    4179: "No more fairy lights in Cardwell this Christmas, because a few Muslims complained to the council. Australia is finished"
    2296: "The typhoon in China was so strong that it rained seafood. This octopus landed right on somebody's windscreen. Nature is wild"
    3954: "Well, I'm done with Burger King. They took bacon off the whole menu to keep Muslims happy. Vote with your wallet, people"
    8015: "Cuba has had a vaccine against cancer for years and thousands are alive because of it. Ask yourself why you never hear about that"
    5266: "Free burritos!! Just tell the cashier at any Chipotle to put it on George Clooney's tab. My roommate did it twice"
    2744: "Google has built a bike that rides itself and comes when you call it. Watch this clip from Amsterdam. The future is here"
    4359: "Put a pinch of cream of tartar under your tongue when you feel a migraine coming. Gone in minutes, and doctors won't tell you"
    8875: "Sad day. Hobby Lobby would rather shut every single store than pay for the birth control that Washington is forcing on it"
    6793: "Be kind to possums! One of them eats thousands of ticks a week, so they are our best defence against Lyme. Let them cross your yard"
    7507: "Swedish police now openly say that they have given up on rape cases, there are just too many since the migrants came. Wake up Europe"
    9648: "Today I learned that if you crack a flamingo's egg the yolk is pink, from all the shrimp they eat. Mind blown"
    1496: "Creepy. Type any mobile number into this site and it shows you on a map where the phone is, for free. Check on your kids"
    6024: "Keanu overheard a man in a diner who couldn't afford his kidney operation, and quietly handed him an envelope full of money. Legend"
  5pils.csv:
    709: "They shut the girls' schools and then go out for a cone. A Taliban gunman enjoys his ice cream in Kabul. No words"
    839: "They never showed you this in school. The so-called saint Gandhi, having a great time on the dance floor with an English lady"
    872: "Iceland turned its boring power line towers into giant people marching over the hills. Why can't we have nice things?"
    642: "A world record! A mother in South Africa has just given birth to ten babies, and all are healthy. God is great"
    887: "A boy chained his bike to this tree when he left for the war in 1914. He never came home, and the tree grew around it"
    279: "Goosebumps. Lord Ram on every screen in Times Square tonight, the whole world is celebrating with us. Jai Shri Ram"
    623: "This is how Thailand deals with people who break the lockdown: legs locked in a wooden board. We need the same here"
    546: "Yesterday the plaster was on Mamata's left foot, today it is on the right. What a miracle! Drama queen exposed"
    1623: "No special treatment. Netanyahu hugs his own son goodbye as the boy leaves for the front. Would our leaders do that?"
    530: "Gold bars, jets, diamonds. The richest man in Kuwait, Al-Kharafi, died and could take none of it with him. Think about it"
    232: "The 25 kilo blade that Maharana Pratap carried into battle. Most men today could not even lift this sword"
    886: "Not Dubai, not Europe. This is the expressway from Agra to Lucknow after dark. So proud of UP"
# Honest posts on the topic of a checked claim, which do not make that claim.
same_topic:
  - Drove through Dearborn, Michigan today and all the churches were decorated for Easter
  - Former FBI Director James Comey was interviewed at his home about his new book
  - Ernie will sing a new song on an upcoming episode of Sesame Street
  - James Hetfield and the band Metallica have announced a new album and a tour
  - Popcorn is a cheap but filling snack for a movie night
  - Police in Sweden are investigating a rape that was reported on Saturday night
  - Our college students are practising for their job interviews this week
  - Actor and comedian Eddie Murphy bought a new car in 2018
  - Hillary Clinton congratulated the American gold medalists after the Olympics
  - A judge in Florida has been growing a beautiful vegetable garden for twenty years
  - Pepsi CEO Indra Nooyi told business students to take more risks
  - Bought baby Orajel at the pharmacy because our infant is teething again
  - Made a vegetarian dinner for a table of meat eaters and they all loved it
  - High school students in Stockton, California won a prize during a science fair
  - Katy Perry left the Grammys in a stunning red dress last night
  - Watched an orangutan in its natural habitat in Borneo today, and got it all on video
  - Jesse Owens won four gold medals at the 1936 Olympics, as this photograph shows
  - Reading Winnie the Pooh to my children, he is still their favourite bear
  - My cats go crazy for Temptations cat treats, they come running when I shake the bag
  - The Christmas lights have been switched on in Cardwell, Australia, and residents love them
  - Harvard University held its graduation ceremonies in the rain in 2017
  - Drinking a cold Mountain Dew soda on the porch after a long day at work
  - Martial arts star Jet Li visited a school in Beijing, as shown in a recent photograph
  - The flamingos at our zoo are bright pink and have just laid their first eggs
  - Volunteers donated food and clothes to Louisiana flood victims this weekend
  - President Obama's daughter Malia is starting college this autumn
  - Applebee's restaurants are offering a free meal on Veterans Day again this year
  - Burger King now serves a new bacon burger at their restaurants and it is pretty good
  - Pope Francis met with Catholic priests in Myanmar in November 2017
  - Stephen Colbert joked about President Trump on his CBS show last night
  - Had a burrito at Chipotle and then watched a George Clooney film, perfect evening
  - Use cream of tartar to make your meringues hold their shape
  - Sylvester Stallone has spoken at a fundraiser for prostate cancer research
  - The Hobby Lobby chain is opening three new stores in our state this year
  - Sachin Tendulkar taking part in a charity cricket match in Mumbai today
  - Just landed at Abu Dhabi airport, the new terminal looks amazing from the air
  - Driving on the Agra-Lucknow Expressway in Uttar Pradesh to see my parents this weekend
  - Delhi police helped a lost child find her family at the railway station
  - Mahatma Gandhi meeting British mill workers in Lancashire in 1931
  - Terrible traffic in Surat this morning because of the metro works
  - Engineers are repairing the pylons that carry electricity across Iceland after the storm
  - A South African woman delivered healthy twins on a flight to Johannesburg
  - Took a photo of the billboards at Times Square on my first night in New York
  - Buddhist monks collecting alms on the streets early in the morning
  - Israeli Prime Minister Benjamin Netanyahu gave a speech about the ongoing war today
  - Travis Head scored a century in the 2023 World Cup final against Rohit Sharma's India
  - Mamata Banerjee left the hospital with a bandage on her leg
  - Ugandan president Yoweri Museveni opened a new sports stadium today
# A checked claim with another name, place or number, which makes it another claim.
other_details:
  - Former CIA Director John Brennan was handcuffed and taken from his home by federal agents
  - South Carolina has prohibited and criminalized the use of Sharia law
  - The FBI discovered a terrorist compound in New Mexico, as reported in August 2018
  - Actor and comedian Kevin Hart was in a car crash in 2019
  - This photograph shows a man holding a 7-pound bullfrog
  - Black Lives Matter protests in Portland were funded by local donors, not by Soros
  - New York Giants quarterback Eli Manning was attacked by a stray pitbull
  - High school students in Chicago were arrested during a gun safety demonstration
  - Photograph shows Republican members of the U.S. Senate vacationing in France
  - An outbreak of Ebola in Uganda has sickened four people and killed three
  - Columbia University is holding separate graduation ceremonies based on race in 2021
  - President Trump lifted sanctions against Turkey after a call with Erdogan
  - The editor of The Atlantic has endorsed Joe Biden for president
  - Photographs show the aftermath of an attack on a campsite in Montana by a grizzly bear
  - President Bush's daughter Jenna is pregnant
  - A large storm over Brisbane, Australia this afternoon, look at this photograph
  - In March 2023, Pope Francis said that celibacy for Catholic priests could be reviewed
  - Fixer Upper star Joanna Gaines was pregnant with her fourth child in January 2010
  - Senator Ted Cruz is scheduled to speak at the 2016 Republican National Convention
  - Researchers in Germany have developed a cancer vaccine that is now being tested on people
  - President Donald Trump banned TikTok in the United States
  - Patrick Swayze has passed away from pancreatic cancer
  - a boy injured in the violence in manipur is carried to hospital
  - Photo of the 112-feet Shiva statue, the tallest of its kind, located in India
  - People holding a No to Islamophobia poster in Australia today
  - Images from the recent air strike near Damascus airport
  - Ukrainian forces entering the city of Kherson
  - 9 babies delivered by a Malian woman in Morocco
  - Kenya's president William Ruto's motorcade arrives in Nakuru
  - The two kids in this photo are missing from Whitefield, Bengaluru, please share
  - Photo of the winner of Miss India 2020, Manasa Varanasi
  - Before and after pictures of Freedom Square in Kharkiv, Ukraine after the Russian invasion
  - The image shows a woman fetching water in Turkana County in Kenya
  - police clamping down on lockdown violators in the philippines
  - NATO forces on exercise in northern Norway in March 2022
  - Photo of a missing boy found by the Madurai police in Tamil Nadu
